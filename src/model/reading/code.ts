import { best, candidatesOf, type CodeBlock } from './candidates';
import { rewrite } from './edits';
import type { TestTarget } from './syntax';
import { syntaxOf } from './syntax-of';

// A model that explains as it goes spreads one module over several fences.
function withMissingParts(main: CodeBlock, all: CodeBlock[], names: readonly string[]): string {
  const declared = new Set(main.declared);
  const mentioned = new Set(main.code.match(/(?<![\w$.])[\w$]+/g));
  const parts = new Set([main]);
  for (const other of all.toReversed()) {
    const isNeeded =
      other.declared.some((name) => names.includes(name)) ||
      other.callables.some((name) => mentioned.has(name));
    const clashes = other.declared.some((name) => declared.has(name));
    if (!isNeeded || clashes || !other.parses || other.hasTests) continue;
    parts.add(other);
    for (const name of other.declared) declared.add(name);
  }
  return all
    .filter((candidate) => parts.has(candidate))
    .map(({ code }) => code)
    .join('\n');
}

/** The module in a reply, or `undefined` when nothing in it declares any of `names`. */
export function readCode(reply: string, { language, names }: TestTarget): string | undefined {
  const all = candidatesOf(reply, syntaxOf(language));
  const coverage = ({ declared, callables, hasTests }: CodeBlock): number => {
    if (names.length === 0) return hasTests ? 0 : callables.length + Math.min(declared.length, 0.5);
    const found = names.filter((name) => declared.includes(name)).length;
    return found || Number(names.length === 1 && declared.includes('default')) / 2;
  };
  const useful = all.filter((candidate) => coverage(candidate) > 0);
  // A later version corrects an earlier one; but with no name to go by, it may be mere usage.
  const main = best(names.length > 0 ? useful : useful.toReversed(), (candidate) => [
    !candidate.hasTests,
    coverage(candidate),
    candidate.parses,
    candidate.fenced,
  ]);
  return main && withMissingParts(main, all, names);
}

/** Makes code a module that exports `names` and prints no usage examples when imported. */
export function mendCode(code: string, { language, names }: TestTarget): string {
  return rewrite(code, (clean) => syntaxOf(language).mendCode(clean, names));
}
