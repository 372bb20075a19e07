import type { RepoTestRun } from '../domain/ports/project-runner';
import type { Targets } from '../domain/repo/evidence';
import { oneLine } from '../domain/repo/source-text';
import type { Fault } from './faults';
import { flakyAmong, type Seen } from './flakiness';
import { alignNames, brokenIn, byName, passingIn, withStatus } from './runs';
import type { NamedTest, Policy, Scope, Subject } from './subject';

/** What fails without the patch, and so what the patch has to achieve beyond breaking nothing. */
export interface Red {
  /** The run that showed it. Tests are named as they are there. */
  run: RepoTestRun;
  /** Where to look first. */
  only: Scope;
  /** Every one of these must pass. */
  tests: NamedTest[];
  /** Those of them that failed every time. */
  failing: NamedTest[];
  /** Files that do not load, and must. */
  unloaded: string[];
  /** The test files that the patch edits. */
  edited: string[];
  /** Checks that fail, and must pass. */
  checks: string[];
  /** Some tests could not even be named, so those that appear with the patch count. */
  isOpen: boolean;
  flaky: string[];
  /** How this falls short of an assertion that failed. */
  gap?: string;
  /** Why the run shows nothing. */
  problem?: string;
}

export const isRed = ({ failing, checks, isOpen }: Red): boolean =>
  failing.length + checks.length > 0 || isOpen;

/** What an author is shown of the tests that it has to turn green. */
export function redFaults({ run, failing, unloaded }: Red): Fault[] {
  const results = byName(run);
  const kind = 'still-red';
  if (run.outcome !== 'finished') {
    return [{ kind, name: 'the test run', what: `ended in ${run.outcome}`, message: run.problem }];
  }
  return [
    ...run.broken
      .filter(({ file }) => unloaded.includes(file))
      .map(({ file, message }): Fault => ({ kind, name: file, what: 'does not load', message })),
    ...failing.map(({ name }): Fault => ({
      kind,
      name,
      what: 'fails',
      message: results.get(name)?.message,
    })),
  ];
}

const nothingRed = (run: RepoTestRun, only?: Scope): Red => ({
  run,
  only,
  tests: [],
  failing: [],
  unloaded: [],
  edited: [],
  checks: [],
  isOpen: false,
  flaky: [],
});

export async function findRed(subject: Subject, { job, targets }: Policy): Promise<Red> {
  const base = await subject.run('base');
  if (job === 'make-pass' && targets) return redOfTargets(subject, base, targets);
  const hasNewTests = job !== 'refactor' && subject.testPaths.size > 0;
  return hasNewTests ? redOfNewTests(subject, base) : nothingRed(base);
}

async function withoutFlaky(subject: Subject, seen: Seen, red: Red): Promise<Red> {
  const flaky = await flakyAmong(subject, seen, red.failing);
  const isSteady = ({ name }: NamedTest): boolean => !flaky.includes(name);
  return {
    ...red,
    tests: red.tests.filter(isSteady),
    failing: red.failing.filter(isSteady),
    flaky,
  };
}

/** Only what really fails on this base is taken from the targets. */
async function redOfTargets(subject: Subject, base: RepoTestRun, targets: Targets): Promise<Red> {
  const wanted = new Set(targets.tests);
  const failing = withStatus(base, 'failed').filter(({ name }) => wanted.has(name));
  const unloaded = targets.files.filter((file) => brokenIn(base).has(file));
  const onBase = targets.checks?.length ? await subject.check('base') : [];
  const checks = onBase.filter(({ name, passed }) => !passed && targets.checks?.includes(name));
  const files = [...failing.map(({ file }) => file), ...unloaded];
  const isPlaced = files.length > 0 && files.every((file) => file !== undefined);
  return withoutFlaky(
    subject,
    { side: 'base', only: undefined, run: base },
    {
      ...nothingRed(base, isPlaced ? [...new Set(files)].sort() : undefined),
      tests: failing,
      failing,
      unloaded,
      checks: checks.map(({ name }) => name),
      isOpen: unloaded.length > 0,
    },
  );
}

async function redOfNewTests(subject: Subject, base: RepoTestRun): Promise<Red> {
  const only = subject.focus;
  const run = alignNames(await subject.run('red', only), base, subject.testPaths);
  const nothing = { ...nothingRed(run, only), edited: [...subject.testPaths] };
  if (run.outcome !== 'finished') return { ...nothing, ...unfinished(run, base) };

  const known = byName(base);
  const wasBroken = brokenIn(base);
  const isOurs = (file?: string): boolean =>
    file === undefined || subject.testPaths.has(file) || !wasBroken.has(file);
  // A test that the base skips is as good as new once it runs.
  const added = run.cases.filter(
    ({ name, file, status }) =>
      (known.get(name)?.status ?? 'skipped') === 'skipped' && status !== 'skipped' && isOurs(file),
  );
  // An assertion or a row that was added to an old test turns that test red.
  let turned = withStatus(run, 'failed').filter(({ name }) => known.get(name)?.status === 'passed');
  if (turned.length > 0) {
    const passAlone = passingIn(alignNames(await subject.run('base', only), base));
    turned = turned.filter(({ name }) => passAlone.has(name));
  }
  const unloaded = [...brokenIn(run)].filter(isOurs);
  const red = {
    ...nothing,
    tests: [...added, ...turned],
    failing: [...added.filter(({ status }) => status === 'failed'), ...turned],
    unloaded,
    isOpen: unloaded.length > 0,
    gap:
      unloaded.length > 0
        ? 'Without the patch the new tests do not load or compile, so no assertion of theirs was seen to fail.'
        : undefined,
  };
  return withoutFlaky(subject, { side: 'red', only, run }, red);
}

function unfinished(
  { outcome, durationMs, problem }: RepoTestRun,
  base: RepoTestRun,
): Partial<Red> {
  // A suite that always ran close to the limit shows nothing by passing it.
  const isSlowAnyway = outcome === 'time-limit' && durationMs <= 2 * base.durationMs;
  if (isSlowAnyway || outcome === 'output-limit') {
    return { problem: `the tests did not run: ${oneLine(problem ?? outcome)}` };
  }
  const how = outcome === 'no-report' ? 'stop the test command' : `run into the ${outcome}`;
  const gap = `Without the patch the new tests ${how}, so none was seen to fail by itself.`;
  return { isOpen: true, gap };
}
