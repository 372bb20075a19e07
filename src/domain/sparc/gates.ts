import type { TestOutline } from '../ports/author';
import type { TestCase, TestRun } from '../ports/sandbox';
import { asClause, brokenTests } from './broken-tests';
import type { Dispute } from '../judge/evidence';
import { assertsOnlyConstants } from './idle-assertions';

export interface StubRuns {
  throws: TestRun;
  returnsNothing: TestRun;
}

/** What a test file showed when it ran against stubs. */
export interface RedProof {
  /** Every test that the runner reported. Green must report them all again. */
  tests: string[];
  /** The tests that make an assertion and failed on a stub. */
  counted: string[];
  /** The counted tests that failed on both stubs. */
  decisive: string[];
  /** The tests that fail for a fault of their own. They never count. */
  broken?: Dispute[];
  /** Why the file is not red. */
  problem?: string;
  /** No implementation could make this file green. */
  hopeless?: boolean;
}

export interface GreenResult {
  green: boolean;
  /** The tests that failed, were skipped or went missing, disputed ones apart. */
  failing: string[];
  /** A fault of the run as a whole. */
  problem?: string;
}

const namesOf = (cases: TestCase[]): string[] => cases.map(({ name }) => name);

const withStatus = (run: TestRun, status: TestCase['status']): string[] =>
  namesOf(run.cases.filter((test) => test.status === status));

type Outline = Pick<TestOutline, 'name' | 'asserts' | 'source' | 'unbound'>;

/**
 * The source is read too, since a stub can make a test throw before it gets to its assertion.
 * `readSuiteRun` then checks that one really ran.
 */
function assertingTests(cases: TestCase[], outlines: Outline[]): Set<string> {
  const written = outlines.filter(({ asserts }) => asserts);
  const idle = written.filter(({ source }) => assertsOnlyConstants(source));
  // Tests that are declared in a loop run under other names than the source shows.
  if (idle.length > 0 && idle.length === written.length) return new Set();
  const evaluated = cases.filter(({ assertions }) => assertions > 0);
  const asserting = new Set([...written, ...evaluated].map(({ name }) => name));
  for (const { name } of idle) asserting.delete(name);
  return asserting;
}

export function readStubRuns(runs: StubRuns, outlines: Outline[]): RedProof {
  const both = [runs.throws, runs.returnsNothing];
  const finished = both.filter(({ outcome }) => outcome === 'finished');
  const cases = finished.flatMap((run) => run.cases);
  const tests = [...new Set(namesOf(cases))];
  const notRed = (problem: string, hopeless: boolean): RedProof => ({
    tests,
    counted: [],
    decisive: [],
    problem,
    hopeless,
  });

  const stopped = both.find(({ outcome }) => outcome !== 'finished');
  if (stopped) {
    const whateverTheCode = finished.length === 0 && both[0]?.problem === both[1]?.problem;
    return notRed(`the tests did not run: ${stopped.problem ?? stopped.outcome}`, whateverTheCode);
  }
  if (tests.length === 0) return notRed('the file holds no test', true);
  const skipped = cases.find(({ status }) => status === 'skipped');
  if (skipped) return notRed(`the test "${skipped.name}" is skipped`, true);

  const asserting = assertingTests(cases, outlines);
  const broken = brokenTests(both, outlines);
  for (const { test } of broken) asserting.delete(test);
  const failures = both.map((run) => new Set(withStatus(run, 'failed')));
  const counted = tests.filter((name) => asserting.has(name) && failures.some((f) => f.has(name)));
  const decisive = counted.filter((name) => failures.every((failed) => failed.has(name)));
  if (decisive.length > 0) return { tests, counted, decisive, broken };
  if (broken[0]) return notRed(asClause(broken[0]), false);
  return notRed(
    tests.some((name) => asserting.has(name))
      ? 'no test with an assertion fails on both empty stubs'
      : 'the tests assert nothing about the code',
    false,
  );
}

/** Subtests can appear once the code works, so a new name must lie under a test seen in red. */
function isKnown(name: string, known: Set<string>): boolean {
  const path = name.split(' > ');
  return path.some((_, index) => known.has(path.slice(0, index + 1).join(' > ')));
}

export function readSuiteRun(proof: RedProof, run: TestRun, disputed: string[] = []): GreenResult {
  const setAside = new Set(disputed);
  const expected = proof.tests.filter((name) => !setAside.has(name));
  const refuse = (problem: string): GreenResult => ({ green: false, failing: expected, problem });

  if (run.outcome !== 'finished') return refuse(run.problem ?? run.outcome);
  if (run.cases.length === 0) return refuse('no test ran');
  const known = new Set(proof.tests);
  const stranger = run.cases.find(({ name }) => known.size > 0 && !isKnown(name, known));
  if (stranger) return refuse(`the test "${stranger.name}" was not among the frozen tests`);

  const passed = new Set(withStatus(run, 'passed'));
  const failing = [...new Set([...expected, ...namesOf(run.cases)])].filter(
    (name) => !passed.has(name) && !setAside.has(name),
  );
  if (failing.length > 0) return { green: false, failing };

  const decisive = new Set(proof.decisive.filter((name) => !setAside.has(name)));
  const proven = run.cases.some(
    ({ name, assertions }) => assertions > 0 && isKnown(name, decisive),
  );
  if (!proof.problem && !proven) return refuse('no test that failed in red made an assertion');
  return { green: true, failing: [] };
}

export function tally(run: TestRun): { passed: number; failed: number; skipped: number } {
  return {
    passed: withStatus(run, 'passed').length,
    failed: withStatus(run, 'failed').length,
    skipped: withStatus(run, 'skipped').length,
  };
}

/**
 * How many generated tests may be set aside: one in four before there is code. Code that meets the
 * caller's values may overrule more, as long as it agrees with most of them.
 */
export function disputeAllowance(testCount: number, { byCode = false } = {}): number {
  return Math.floor(byCode ? (testCount - 1) / 2 : testCount / 4);
}

/** Each name must mean one test to both the runner and the reader, and what is left must be red. */
export function maySetAside(
  names: string[],
  proof: RedProof,
  outlines: Outline[],
  grounds?: { byCode: boolean },
): boolean {
  const isOneTest = (name: string): boolean =>
    proof.tests.includes(name) && outlines.filter((test) => test.name === name).length === 1;
  return (
    names.length <= disputeAllowance(proof.tests.length, grounds) &&
    names.every(isOneTest) &&
    proof.decisive.some((name) => !names.includes(name))
  );
}
