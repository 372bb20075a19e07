import type { CallCheck, SourceReader, TestOutline } from '../ports/author';
import type { Program, Sandbox, TestCase, TestRun } from '../ports/sandbox';
import { readSuiteRun, type RedProof } from './gates';

/** What a program returns, by call. It abstains on a call that has no entry. */
export type Behaviour = Record<string, string>;

/** A generated test that expects another value than a program returns. */
export interface Objection {
  test: string;
  expected: string;
  actual: string;
  /** Where the test is one call with literals: that call, and the test's value. */
  check?: CallCheck;
}

/** What a candidate that meets the caller's values is compared on. */
export interface Ballot {
  behaviour: Behaviour;
  /** Empty where the model gave inputs, and no tests. */
  objections: Objection[];
}

interface Tools {
  sandbox: Pick<Sandbox, 'runTests'>;
  reader: Pick<SourceReader, 'examplesAsTests' | 'asLiteral'>;
}

/** No program returns this, so each test fails, and its failure shows what was returned. */
const NO_VALUE = '"no such value"';
const AN_ERROR = 'an error';
const ASKS_FOR_NO_VALUE =
  /\b(?:none|null|undefined|nan|nothing|throws?|raises?|rejects?|invalid)\b|error|exception/i;
/** Each costs the sandbox's whole time limit. */
const MOST_HANGS = 2;

/** A stub returns such a value too, so no test of it would be red. */
export const isNothing = (value: string): boolean => /^(?:undefined|None|NaN)$/.test(value);

/**
 * Runs a program on the calls twice, in opposite orders, so that chance and state show. An error or
 * no value is an answer only if the request speaks of one: else the call or the program is at fault.
 */
export async function observe(
  { sandbox, reader }: Tools,
  { language, code, calls, request }: Omit<Program, 'tests'> & { calls: string[]; request: string },
  signal?: AbortSignal,
): Promise<Behaviour> {
  const mayBeNoValue = ASKS_FOR_NO_VALUE.test(request);
  const results = new Map<string, Set<TestCase['actual']>>();
  let left = [...calls, ...calls.toReversed()];
  for (let hangs = 0; left.length > 0 && hangs < MOST_HANGS; hangs++) {
    const checks = left.map((call) => ({ call, expected: NO_VALUE }));
    const tests = reader.examplesAsTests(language, checks);
    const { cases } = await sandbox.runTests({ language, code, tests }, signal);
    const ran = cases.filter(({ status }) => status === 'failed');
    if (ran.length === 0) break;
    for (const [at, call] of left.slice(0, ran.length).entries()) {
      results.set(call, (results.get(call) ?? new Set<string>()).add(ran[at]?.actual));
    }
    left = left.slice(ran.length).filter((call) => !results.get(call)?.has(undefined));
  }
  const behaviour: Behaviour = {};
  for (const [call, [printed, ...others]] of results) {
    const isNoValue = printed === undefined || isNothing(printed);
    if (others.length > 0 || (isNoValue && !mayBeNoValue)) continue;
    behaviour[call] =
      printed === undefined ? AN_ERROR : (reader.asLiteral(language, printed) ?? printed);
  }
  return behaviour;
}

/** Undefined if anything else is wrong: only a value is a matter of opinion, a crash is not. */
export function objectionsIn(
  proof: RedProof,
  run: TestRun,
  disputed: string[],
): Objection[] | undefined {
  const { failing, problem } = readSuiteRun(proof, run, disputed);
  const objections = run.cases.flatMap(({ name: test, expected, actual }) =>
    failing.includes(test) && expected !== undefined && actual !== undefined
      ? [{ test, expected, actual }]
      : [],
  );
  return problem || objections.length < failing.length ? undefined : objections;
}

/** What a program returned in each generated test, by the test's one call or else by its name. */
export function ballotOnTests(
  outlines: TestOutline[],
  objections: Objection[],
  asLiteral: (printed: string) => string | undefined,
): Ballot {
  const ballot: Ballot = { behaviour: {}, objections: [] };
  for (const { name, checks } of outlines) {
    const objection = objections.find(({ test }) => test === name);
    const [only, other] = checks;
    const isOfOnly = !other && (!objection || asLiteral(objection.expected) === only?.expected);
    const check = isOfOnly ? only : undefined;
    const returned = objection && (asLiteral(objection.actual) ?? objection.actual);
    ballot.behaviour[`the test ${name}`] = returned ?? 'passed';
    if (check) ballot.behaviour[check.call] = returned ?? check.expected;
    if (objection) ballot.objections.push({ ...objection, check });
  }
  return ballot;
}
