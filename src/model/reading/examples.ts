import type { Language } from '../../domain/sparc/language';
import { calleesOf } from './checks';
import { withUnixLines } from './edits';
import { readArguments, readValue } from './literals';
import type { Check, Example } from './syntax';
import { syntaxOf } from './syntax-of';

const CALL = /(?<![\w$.])[A-Za-z_$][\w$]*(?=\()/g;
const ARROW = '(?:={1,2}>|-{1,2}>|[➞→⇒⟶➔]|={1,3})';
const VERB =
  '(?:(?:(?:should|must|will|would|shall) )?' +
  '(?:returns?|gives?|yields?|produces?|outputs?|equals?|evaluates? to|results? in)' +
  '|(?:is|(?:should|must|will) be)(?: equal to)?)(?::|\\b)';
const COMMENT = `;? *(?://|#) *(?:${ARROW}|${VERB}|(?:expected|result)(?: output)?:)?`;
const LINK = new RegExp(`\`?,? *(?:${COMMENT}|${ARROW}|${VERB}) *\`?`, 'iy');
const NEXT_LINE = /;?[ \t]*\n[ \t]*(?=\S)/y;
const LINE_END = /[ \t]*(?:\n|$)/y;

// What may follow a value without changing it: "3." and "3, and" do; "3 times" and "3 or 4" do not.
const NO_VALUE =
  '(?! *`?(?:[-\\d"\'[{]|(?:true|false|null|none|or|if|when|unless|except|then|plus)\\b))';
const CLOSE = new RegExp(
  '`?(?:[.,;]?[ \\t]*(?:\\n|$)|[.!](?= )|\\)[.,;]?(?:\\s|$)|;? +(?://|#) ?[a-z]{2}' +
    `|[,;]? +(?:and|but|while|whereas)\\b${NO_VALUE}|[,;] +(?!and\\b)${NO_VALUE}(?=[\`a-z])` +
    '| +(?:because|since)\\b| +\\((?:because|since|as|the)\\b| +[\\w$]+\\()',
  'iy',
);

// The call is only part of an expression, or of a phrase such as "the length of f(1) is 3".
const PART_OF_MORE =
  /(?:\S *[-+*/%] *|[-+!~<&^]|\b(?:of|in|not|if|when|whether|unless|than|typeof|new|plus|minus|times|after) +)`?$/i;
// A report of what faulty code does now is the opposite of an example.
const FAULT_BEFORE =
  /\b(?:currently|now|today|wrong(?:ly)?|incorrect(?:ly)?|bug|never|at the moment)\b[^.\n]*$/i;
const FAULT_AFTER =
  /^(?:[^.\n(]*\b(?:should|must|instead|expected|wrong|incorrect)\b|\.\s+(?:it should|expected|that is wrong))/i;
const NEARBY = 80;

function endOf(pattern: RegExp, text: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

function exampleAt(language: Language, text: string, start: number, name: string): Example[] {
  const call = readArguments(text, start + name.length, { language });
  if (!call) return [];
  const before = text.slice(Math.max(0, start - NEARBY), start);
  const isPrinted = /\b(?:console\.log|print)\($/.test(before) && text[call.end] === ')';
  const isPrompted = /(?:^|\n)[ \t]*>>> *(?:print\()?$/.test(before);
  const callEnd = call.end + Number(isPrinted);
  const nextLine = isPrompted ? endOf(NEXT_LINE, text, callEnd) : undefined;
  const valueStart = nextLine ?? endOf(LINK, text, callEnd);
  if (valueStart === undefined || PART_OF_MORE.test(before.replace(/(?:\/\/|\*\*) *`?$/, '')))
    return [];
  const value = readValue(text, valueStart, { language });
  if (!value || endOf(nextLine ? LINE_END : CLOSE, text, value.end) === undefined) return [];
  const after = text.slice(value.end, value.end + NEARBY).replace(/^`/, '');
  const isWish = /should|must/i.test(text.slice(callEnd, valueStart));
  if (!isWish && (FAULT_BEFORE.test(before) || FAULT_AFTER.test(after))) return [];
  if (isPrompted && !nextLine && /^\s*false\b/i.test(after)) return [];
  const source = text.slice(start, value.end);
  return [{ call: name + call.canonical, expected: value.canonical, source }];
}

function allExamples(language: Language, request: string): Example[] {
  const text = withUnixLines(request).replaceAll('\u00a0', ' ');
  const found = new Map<string, Example>();
  for (const { 0: name, index } of text.matchAll(CALL)) {
    for (const example of exampleAt(language, text, index, name)) {
      const key = `${example.call}\n${example.expected}`;
      if (!found.has(key)) found.set(key, example);
    }
  }
  return withoutBaseCases([...found.values()], text);
}

/**
 * A request may define a sequence by `f(1) = 3` and `f(n) = …`, and ask for an `f` that lists it.
 * Where such a function's examples hold lists, its plain values belong to the definition.
 */
function withoutBaseCases(examples: Example[], text: string): Example[] {
  const nameOf = ({ call }: Example): string => call.slice(0, call.indexOf('('));
  const isList = ({ expected }: Example): boolean => expected.startsWith('[');
  const defined = new Set(text.match(/(?<![\w$.])[\w$]+(?=\([a-z]\) *=[^=>])/g));
  const listing = new Set(examples.filter(isList).map(nameOf));
  return examples.filter(
    (example) => isList(example) || !defined.has(nameOf(example)) || !listing.has(nameOf(example)),
  );
}

/** The examples that a request states for `names`. Whatever is in doubt is left out. */
export function findExamples(
  language: Language,
  request: string,
  names: readonly string[],
): Example[] {
  const wanted = new Set(names);
  return allExamples(language, request).filter(({ call }) =>
    wanted.has(call.slice(0, call.indexOf('('))),
  );
}

/** The functions that a request's examples call. */
export function exampleCallees(language: Language, request: string): string[] {
  const builtIn = /^(?:print|len|str|int|float|type|assert|expect|typeof|String|Number|O)$/;
  return calleesOf(allExamples(language, request)).filter((name) => !builtIn.test(name));
}

/** Each example that gives another value than the first one for the same call, with that one. */
export function contradictions<T extends Check>(examples: readonly T[]): [T, T][] {
  const firsts = new Map<string, T>();
  const pairs: [T, T][] = [];
  for (const example of examples) {
    const first = firsts.get(example.call) ?? example;
    firsts.set(example.call, first);
    if (first.expected !== example.expected) pairs.push([first, example]);
  }
  return pairs;
}

/** A test file with one test for each example, named after its call. */
export function examplesAsTests(language: Language, examples: readonly Check[]): string {
  return syntaxOf(language).writeTests(examples);
}
