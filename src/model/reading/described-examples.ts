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
import { requestedFunctions, type RequestedFunction } from './requested-functions';
import type { Example } from './syntax';

interface Argument {
  name?: string;
  source: string;
}

const label = (words: string): string => `\\b${words}(?: \\d+)?\\** ?:\\**\\s{0,40}\`?`;
const OPENING = new RegExp(`${label('inputs?')}|\\b(for|given|with|when|if) +\`?`, 'gi');
const OUTPUT = new RegExp(
  `\`?[,;.]?[\\s*>-]{0,40}(?:${ARROW} ?\\**)?${label('(?:(?:expected )?(?:output|result)|expected|returns)')}`,
  'iy',
);
// A step on the way, as in "the divisors are [1, 2, 3], so".
const STEP = 'the [a-z ]{1,40} (?:is|are|will be) (?:-?\\d+|\\[[^\\]\\n]{0,80}\\]),? (?:so |and )?';
const OUTCOME = new RegExp(
  `\`?,? +(?:then )?(?:(?:${STEP})?(?:the (?:expected )?(?:output|result|answer|return value) ${VERB}` +
    '|(?:the function|it) (?:(?:should|must|will) return|returns))|return) +`?',
  'iy',
);
// After other words, "for n = 1" may hold only under a condition that they name.
const SENTENCE_START = /(?:^|[\n.:]|\b(?:example|instance|e\.g\.),?)[ \t*>/#-]*(?:\d\) )?$/i;
const NAME = /`?([A-Za-z_$][\w$]*)`? ?(?:={1,3}|:) ?`?/y;
const COMMA = /`?, *`?/y;
const NAMED_SEPARATOR = /`?(?:,? and |[,;]\s{0,40}| *\n[\s*-]{0,40})/y;
const NEXT_LINE = /`?[ \t]*\n[ \t]*(?=\S)/y;
// There "output" need not be what the one function returns.
const OTHER_OUTPUT =
  /\b(?:prints?|printed|stdout|standard output|in[- ]place|functions|an? class|class \w+ ?[:({])/i;
const MOST_ARGUMENTS = 12;
const MOST_FUNCTIONS = 20;

function argumentsAt(
  text: string,
  start: number,
  scope: LiteralContext,
): [Argument[], end: number] {
  const list: Argument[] = [];
  let end = start;
  let next: number | undefined = start;
  while (next !== undefined && list.length < MOST_ARGUMENTS) {
    NAME.lastIndex = next;
    const [written = '', name] = NAME.exec(text) ?? [];
    const isOfOneKind = list.every((other) => !other.name === !name);
    if (!isOfOneKind || (name && endOf(OUTPUT, text, end) !== undefined)) break;
    const value = readValue(text, next + written.length, scope);
    if (!value) break;
    list.push({ name, source: text.slice(next + written.length, value.end).trim() });
    end = value.end;
    next = endOf(name ? NAMED_SEPARATOR : COMMA, text, end);
  }
  return [list, end];
}

/** The arguments in the order of the parameters, if they are those of a whole call. */
function inOrder(given: Argument[], { parameters }: RequestedFunction): string[] | undefined {
  if (given.length > parameters.length) return undefined;
  if (parameters.slice(given.length).some(({ isOptional }) => !isOptional)) return undefined;
  const sources = parameters
    .slice(0, given.length)
    .flatMap(
      ({ name }, at) => (given[0]?.name ? given.find((g) => g.name === name) : given[at]) ?? [],
    )
    .map(({ source }) => source);
  return sources.length === given.length ? sources : undefined;
}

/** Prose often leaves the quotes off a string of digits, and the brackets off a list. */
function suits(type: string | undefined, source: string): boolean {
  if (/^(?:str|string)$/.test(type ?? '')) return /^["'“‘]/.test(source);
  return !/^list\b|^Array<|\[\]$/i.test(type ?? '') || source.startsWith('[');
}

/** A value alone on the next line is more of the same output. */
function goesOn(text: string, end: number, scope: LiteralContext): boolean {
  const nextLine = endOf(NEXT_LINE, text, end);
  const more = nextLine === undefined ? undefined : readValue(text, nextLine, scope);
  return more !== undefined && endOf(LINE_END, text, more.end) !== undefined;
}

function exampleAt(
  text: string,
  { 0: opening, 1: conjunction, index }: RegExpExecArray,
  functions: RequestedFunction[],
  scope: LiteralContext,
): Example[] {
  const before = textBefore(text, index);
  if (conjunction && !SENTENCE_START.test(before)) return [];
  const [given, end] = argumentsAt(text, index + opening.length, scope);
  if (given.length === 0 || (conjunction && !given[0]?.name)) return [];
  const valueStart = endOf(conjunction ? OUTCOME : OUTPUT, text, end);
  const value = valueStart === undefined ? undefined : readValue(text, valueStart, scope);
  if (!value || endOf(CLOSE, text, value.end) === undefined) return [];
  if (reportsFault(text, index, text.slice(end, valueStart), textAfter(text, value.end))) return [];
  if (goesOn(text, value.end, scope)) return [];

  const [callee, rival] = functions.filter((each) => inOrder(given, each));
  if (!callee?.isDeclared || rival) return [];
  const sources = inOrder(given, callee) ?? [];
  const call = readArguments(`(${sources.join(', ')})`, 0, scope);
  const isWellTyped =
    suits(callee.returnType, value.canonical) &&
    sources.every((source, at) => suits(callee.parameters[at]?.type, source));
  if (!call || !isWellTyped) return [];
  const source = text.slice(index, value.end);
  return [{ call: callee.name + call.canonical, expected: value.canonical, source }];
}

/**
 * Examples that name no call: "Input: 2, 3 Output: 5", and "For a = 2, b = 3 the result is 5".
 * One counts only if its arguments fit exactly one function of the request.
 */
export function describedExamples(text: string, scope: LiteralContext): Example[] {
  if (OTHER_OUTPUT.test(text)) return [];
  const functions = requestedFunctions(text);
  if (functions.length > MOST_FUNCTIONS) return [];
  return [...text.matchAll(OPENING)].flatMap((match) => exampleAt(text, match, functions, scope));
}
