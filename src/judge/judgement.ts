import {
  FINDING_KINDS,
  judgedPartOf,
  type CheckResult,
  type Judged,
} from '../domain/judge/findings';
import { someOf } from '../domain/repo/report';
import type { Verdict } from '../domain/judge/evidence';
import { describeFault, findingOf, type Fault } from './faults';
import { isRed, type Red } from './red';
import type { Found, Policy, Subject } from './subject';

export interface Judgement extends Judged {
  /** `unproven`: nothing broke, and nothing fails without the patch. */
  verdict: Verdict | 'unproven';
  /** Why it does not pass, in a line. */
  reason?: string;
  /** What blocks, with the runner's words in full. */
  faults: Fault[];
  /** The tests and checks that went from red to green. */
  counted: string[];
  /** How far it got, for an author that compares attempts. -1 if nothing was run. */
  stepsPassed: number;
  notVerified: string[];
}

interface Outcome {
  found: Found;
  red?: Red;
  counted?: string[];
  checks?: CheckResult[];
  stepsPassed?: number;
}

const MOST_FINDINGS = 100;
export const ALLOW_TEST_CHANGES =
  'If that is meant, set existingTests to "update" (--existing-tests update)';

function changedTestFaults({ changedTests }: Pick<Found, 'changedTests'>): Fault[] {
  return changedTests.map(({ test, path, how }) => ({
    kind: 'changed-test',
    name: test,
    file: path,
    what: how,
  }));
}

export function blockingFaults(found: Omit<Found, 'flaky'>, policy: Policy): Fault[] {
  const { existingTests, callerTests = [], judgedFor = FINDING_KINDS } = policy;
  const changed = changedTestFaults(found)
    .filter(({ file = '' }) => !callerTests.includes(file))
    .map((fault) => ({
      ...fault,
      what: `${fault.what}, and existingTests is "keep"`,
    }));
  return [...found.faults, ...(existingTests === 'keep' ? changed : [])].filter(({ kind }) =>
    judgedFor.includes(kind),
  );
}

export function whyNotRed(red: Red): string {
  if (red.problem) return red.problem;
  if (red.flaky.length > 0) return `${someOf(red.flaky)} passes and fails on the same code`;
  return red.tests.length > 0
    ? 'every new test passes without the change'
    : 'no new or changed test fails without the change';
}

function verdictOf(
  { job }: Policy,
  { found, red, counted = [] }: Outcome,
): Pick<Judgement, 'verdict' | 'reason'> {
  if (job === 'refactor') return { verdict: 'preserved' };
  if (job === 'tests') return { verdict: 'tests-only' };
  if (counted.length > 0) {
    return { verdict: found.changedTests.length > 0 ? 'passed-with-test-changes' : 'passed' };
  }
  const hollow = found.notes?.find(({ kind }) => kind === 'hollow-test');
  if (hollow) return { verdict: 'unproven', reason: describeFault(hollow) };
  if (red && !isRed(red)) return { verdict: 'unproven', reason: whyNotRed(red) };
  const reason =
    found.flaky.length > 0
      ? `${someOf([...new Set(found.flaky)])} passes and fails on the same code`
      : 'the test run holds no new test that passes';
  return { verdict: 'unproven', reason };
}

function reasonOf(fault: Fault): string {
  const mayBeMeant = fault.kind === 'changed-test' || fault.kind === 'broke-test';
  const described = describeFault(fault).replace(/\.$/, '');
  return mayBeMeant && !fault.fatal ? `${described}. ${ALLOW_TEST_CHANGES}` : described;
}

/** For a patch that could not be run at all, such as one that asks for a package that does not exist. */
export function refusedUnrun(message: string): Judgement {
  const fault: Fault = {
    kind: 'check-failed',
    name: 'the patch',
    what: 'cannot be run',
    message,
    fatal: true,
  };
  return {
    ...judgedPartOf({ findings: [findingOf(fault)] }),
    verdict: 'failed',
    reason: describeFault(fault),
    faults: [fault],
    counted: [],
    stepsPassed: -1,
    notVerified: [],
  };
}

export function conclude(subject: Subject, policy: Policy, outcome: Outcome): Judgement {
  const { red, checks = [], stepsPassed = -1 } = outcome;
  const { judgedFor = FINDING_KINDS } = policy;
  const notes = (outcome.found.notes ?? []).filter(({ kind }) => judgedFor.includes(kind));
  const byTest = new Map(outcome.found.changedTests.map((changed) => [changed.test, changed]));
  const [changedTests, flaky] = [[...byTest.values()], [...new Set(outcome.found.flaky)]];
  const found = { faults: outcome.found.faults, changedTests, flaky, notes };
  const faults = blockingFaults(found, policy);
  const mended = checks.filter(({ name }) => red?.checks.includes(name)).map((it) => it.command);
  const counted = faults.length > 0 ? [] : [...(outcome.counted ?? []), ...mended];
  const allowed = changedTestFaults(found).filter(
    ({ name }) => !faults.some((it) => it.name === name),
  );
  const varying = flaky.map((name): Fault => ({
    kind: 'flaky',
    name,
    what: 'passes and fails on the same code',
  }));
  const unjudged = checks.filter(({ base, patch }) => base === 'failed' && patch === 'failed');
  const [first] = faults;

  return {
    ...(first
      ? { verdict: 'failed', reason: reasonOf(first) }
      : verdictOf(policy, { found, red, counted })),
    faults,
    counted,
    stepsPassed,
    judgedFor: [...judgedFor],
    findings: [
      ...faults.slice(0, MOST_FINDINGS).map((fault) => findingOf(fault)),
      ...[...allowed, ...varying, ...notes]
        .slice(0, MOST_FINDINGS)
        .map((fault) => findingOf(fault, false)),
    ],
    checks,
    changedTests,
    flaky,
    notVerified: [
      ...(red?.gap && policy.job !== 'tests' ? [red.gap] : []),
      ...subject.gaps,
      ...(flaky.length > 0 ? [`These are flaky, and were not judged: ${someOf(flaky)}.`] : []),
      ...(unjudged.length > 0 && !first
        ? [`These checks fail on the base too: ${someOf(unjudged.map((it) => it.command))}.`]
        : []),
    ],
  };
}
