import { fieldOf } from '../../../syntax/nodes';
import type { Node } from '../../../syntax/parse';
import { IMPORTS } from './imports';
import { usedNames } from './tree';

const BUILT_INS = `abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr
  classmethod compile complex delattr dict dir divmod enumerate eval exec exit filter float format
  frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len list
  locals map max memoryview min next object oct open ord pow print property quit range repr reversed
  round set setattr slice sorted staticmethod str sum super tuple type vars zip Ellipsis
  NotImplemented GeneratorExit KeyboardInterrupt StopAsyncIteration StopIteration SystemExit`;
const KNOWN = new Set(BUILT_INS.split(/\s+/));
const MAYBE_BUILT_IN = /^__|(?:Error|Exception|ExceptionGroup|Warning)$/;

const BINDERS = `assignment augmented_assignment for_statement for_in_clause named_expression
  as_pattern_target function_definition class_definition parameters lambda_parameters case_pattern
  global_statement nonlocal_statement type_alias_statement`.split(/\s+/);

/** A name for each time that it is bound. Errs towards too many, so that no sound test is called broken. */
export function boundNames(node: Node): string[] {
  return node.descendantsOfType([...BINDERS, ...IMPORTS]).flatMap((binder) => {
    const target = IMPORTS.includes(binder.type) ? binder : fieldOf(binder, 'left', 'name');
    return (target ?? binder).descendantsOfType('identifier').map(({ text }) => text);
  });
}

/** Gives the names in a function's body that nothing in its file binds. */
export function unboundReader(root: Node): (body: Node) => string[] {
  if (root.hasError || root.descendantsOfType('wildcard_import').length > 0) return () => [];
  const bound = new Set(boundNames(root));
  return (body) =>
    [...usedNames(body)].filter(
      (name) => !bound.has(name) && !KNOWN.has(name) && !MAYBE_BUILT_IN.test(name),
    );
}
