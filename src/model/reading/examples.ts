import type { CallCheck } from '../../domain/ports/author';
import type { Language } from '../../domain/language';
import { calleesOf } from './checks';
import { describedExamples } from './described-examples';
import { withUnixLines } from './edits';
import {
  ARROW,
  CLOSE,
  endOf,
  LINE_END,
  reportsFault,
  textAfter,
  textBefore,
  VERB,
} from './example-wording';
import { readArguments, readValue, type LiteralContext } from './literals';
import { asyncFunctions, BUILT_IN } from './requested-functions';
import type { Example } from './syntax';
import { syntaxOf } from './syntax-of';

const CALL = /(?<![\w$.])[A-Za-z_$][\w$]*(?=\()/g;
const COMMENT = `;? *(?://|#) *(?:${ARROW}|${VERB}|(?:expected|result)(?: output)?:)?`;
const LINK = new RegExp(`\`?,? *(?:${COMMENT}|${ARROW}|${VERB}) *\`?`, 'iy');
const NEXT_LINE = /;?[ \t]*\n[ \t]*(?=\S)/y;

// The call is only part of an expression, or of a phrase such as "the length of f(1) is 3".
const PART_OF_MORE =
  /(?:\S *[-+*/%] *|[-+!~<&^]|\b(?:of|in|not|if|when|whether|unless|than|typeof|new|plus|minus|times|after) +)`?$/i;
// There "(1, 2)" may stand for something with named members.
const HAS_OBJECTS = /\b(?:objects?|class|interface)\b/i;

const nameOf = ({ call }: CallCheck): string => call.slice(0, call.indexOf('('));

function exampleAt(scope: LiteralContext, text: string, start: number, name: string): Example[] {
  const call = readArguments(text, start + name.length, scope);
  if (!call) return [];
  const before = textBefore(text, start);
  const isPrinted = /\b(?:console\.log|print)\($/.test(before) && text[call.end] === ')';
  const isPrompted = /(?:^|\n)[ \t]*>>> *(?:print\()?$/.test(before);
  const callEnd = call.end + Number(isPrinted);
  const nextLine = isPrompted ? endOf(NEXT_LINE, text, callEnd) : undefined;
  const valueStart = nextLine ?? endOf(LINK, text, callEnd);
  if (valueStart === undefined || PART_OF_MORE.test(before.replace(/(?:\/\/|\*\*) *`?$/, '')))
    return [];
  const value = readValue(text, valueStart, scope);
  if (!value || endOf(nextLine ? LINE_END : CLOSE, text, value.end) === undefined) return [];
  const after = textAfter(text, value.end);
  if (reportsFault(text, start, text.slice(callEnd, valueStart), after)) return [];
  if (isPrompted && !nextLine && /^\s*false\b/i.test(after)) return [];
  const source = text.slice(start, value.end);
  return [{ call: name + call.canonical, expected: value.canonical, source }];
}

function allExamples(language: Language, request: string): Example[] {
  const text = withUnixLines(request).replaceAll('\u00a0', ' ');
  const scope = { language, isProse: true, tuplesAreArrays: !HAS_OBJECTS.test(text) };
  const calls = [...text.matchAll(CALL)].flatMap(({ 0: name, index }) =>
    exampleAt(scope, text, index, name),
  );
  const promising = asyncFunctions(text);
  const found = new Map<string, Example>();
  for (const example of [...calls, ...describedExamples(text, scope)]) {
    const key = `${example.call}\n${example.expected}`;
    if (!found.has(key) && !promising.has(nameOf(example))) found.set(key, example);
  }
  return withoutBaseCases([...found.values()], text);
}

/**
 * A request may define a sequence by `f(1) = 3` and `f(n) = …`, and ask for an `f` that lists it.
 * Where such a function's examples hold lists, its plain values belong to the definition.
 */
function withoutBaseCases(examples: Example[], text: string): Example[] {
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
  return allExamples(language, request).filter((example) => wanted.has(nameOf(example)));
}

/** The functions that a request's examples call. */
export function exampleCallees(language: Language, request: string): string[] {
  return calleesOf(allExamples(language, request)).filter((name) => !BUILT_IN.test(name));
}

/** Each example that gives another value than the first one for the same call, with that one. */
export function contradictions<T extends CallCheck>(examples: readonly T[]): [T, T][] {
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
export function examplesAsTests(language: Language, examples: readonly CallCheck[]): string {
  return syntaxOf(language).writeTests(examples);
}
