import type { Language } from '../../domain/language';
import { segmentsOf, withoutReasoning } from './reply';
import type { DeclaredInterface, Signature, Syntax } from './syntax';
import { syntaxOf } from './syntax-of';

const DECLARATION = /^(?:export |declare |async )*(?:function|class|const|def)\b/;
const BARE = /^[A-Za-z_$][\w$]*(?:<[^()]*>)?\((?:\)|[.*]*[A-Za-z_$][\w$]*\??\s*[:,)=])/;
const TYPED = /^[^(]*\([.*]*[\w$]+\??: ?\w|\) ?(?::|->) ?\S/;

function bareSignatures(lines: string[], syntax: Syntax): Signature[] {
  return lines
    .filter((line) => BARE.test(line))
    .map((line) => `${syntax.functionKeyword} ${line}`)
    .flatMap((code) => syntax.signatures(code));
}

/** The functions and classes that the code in a document declares. */
export function declaredInterface(language: Language, text: string): DeclaredInterface {
  const syntax = syntaxOf(language);
  const segments = segmentsOf(withoutReasoning(text));
  const fences = segments
    .filter(({ fenced, label }) => fenced && (!label || syntax.labels.test(label)))
    .map((segment) => segment.text);
  const prose = segments.filter(({ fenced }) => !fenced).flatMap((part) => part.text.split('\n'));
  const inline = prose.flatMap((line) => line.split('`').filter((_, index) => index % 2 === 1));
  const unquoted = prose.filter((line) => /^[\w ]+(?:<[^()]*>)?\(/.test(line));
  const loose = [...fences.flatMap((code) => code.split('\n')), ...inline];
  // From the surest form to the least: `f(a, b)` alone may be a mere mention of a call.
  const tiers: (() => Signature[])[] = [
    () =>
      [...fences, ...[...inline, ...unquoted].filter((code) => DECLARATION.test(code))].flatMap(
        (code) => syntax.signatures(code),
      ),
    () =>
      bareSignatures(
        loose.filter((line) => TYPED.test(line)),
        syntax,
      ),
    () => bareSignatures(inline, syntax),
  ];
  const found = new Map<string, string>();
  for (const tier of tiers) {
    if (found.size > 0) break;
    for (const { name, signature } of tier()) if (!found.has(name)) found.set(name, signature);
  }
  return { names: [...found.keys()], signatures: [...found.values()] };
}
