import { flatten, splitAt, type Statement } from './statements';

const KEYWORDS = `and as assert async await break case class continue def del elif else except
  finally for from global if import in is lambda match nonlocal not or pass raise return try while
  with yield True False None`;
const BUILT_INS = `abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr
  classmethod compile complex delattr dict dir divmod enumerate eval exec exit filter float format
  frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len list
  locals map max memoryview min next object oct open ord pow print property quit range repr reversed
  round set setattr slice sorted staticmethod str sum super tuple type vars zip Ellipsis
  NotImplemented GeneratorExit KeyboardInterrupt StopAsyncIteration StopIteration SystemExit`;
const KNOWN = new Set(`${KEYWORDS} ${BUILT_INS}`.split(/\s+/));
const MAYBE_BUILT_IN = /^__|(?:Error|Exception|ExceptionGroup|Warning)$/;

// Neither an attribute, nor a string's prefix, nor a keyword argument.
const USE = /(?<![\p{L}\d_.])(?<!\. )[A-Za-z_]\w*(?![\p{L}\d_"']| ?=(?!=))/gu;
const BINDING_LINE = /^(?:async +)?(?:def|class|import|from|global|nonlocal|case|type)\b/;
const BINDING_PART =
  /\bfor\b[^]{0,200}?\bin\b|\blambda\b[^:]{0,200}|\b(?:as|import)\b[^:]{0,200}|\b\w+ *:=|^\w+ *:|[:;][\w, ]{1,200}=(?!=)/g;

/** Errs towards too many, so that no sound test is called broken. */
function boundBy(line: Statement): string[] {
  const targets = splitAt(line, /(?<![=!<>])=(?!=)/).slice(0, -1);
  const parts = BINDING_LINE.test(line.shape)
    ? [line.shape]
    : [...targets.map(({ shape }) => shape), ...(line.shape.match(BINDING_PART) ?? [])];
  return parts.join(' ').match(/\w+/g) ?? [];
}

/** Gives the names in a function's body that no line of its file binds. */
export function unboundReader(lines: readonly Statement[]): (test: Statement) => string[] {
  if (lines.some(({ shape }) => /^from .* import +\*/.test(shape))) return () => [];
  const bound = new Set(lines.flatMap(boundBy));
  return ({ body }) =>
    [...new Set(flatten(body).flatMap(({ shape }) => shape.match(USE) ?? []))].filter(
      (name) => !bound.has(name) && !KNOWN.has(name) && !MAYBE_BUILT_IN.test(name),
    );
}
