import type { ChangedTest } from '../domain/judge/findings';
import type { RepoTestRun } from '../domain/ports/project-runner';
import type { Fault } from './faults';
import { flakyAmong, type Seen } from './flakiness';
import type { Red } from './red';
import { GONE, loadFaults, regressionsIn, SKIPPED } from './regressions';
import { alignNames, brokenIn, byName, namesOf, passingIn, withStatus } from './runs';
import type { NamedTest, Found, Policy, Scope, Subject } from './subject';

/** Runs the patch, and holds the run to the base and to what was red. */
export async function runGreen(
  subject: Subject,
  policy: Policy,
  red: Red,
  only: Scope,
): Promise<Found> {
  const base = await subject.run('base');
  const { run, unsteady } = await greenRun(subject, red, only);
  const fatal = [
    ...loadFaults(base, run, red.unloaded),
    ...rewrites(subject, [base, red.run], run),
  ];
  if (run.outcome !== 'finished') return { faults: fatal, changedTests: [], flaky: [] };

  const seen: Seen = { side: 'green', only, run };
  const wanted = new Set(red.tests.map(({ name }) => name));
  const lost = (await regressionsIn(subject, seen)).filter(({ name }) => !wanted.has(name));
  const isEdit = ({ what, file = '' }: Fault): boolean =>
    (what === GONE || what === SKIPPED) && subject.testPaths.has(file);
  // A row that is added can renumber the titles after it. The run of the old tests answers for those.
  const isRetitled = ({ what, file }: Fault): boolean =>
    what === GONE && countIn(run, file) >= countIn(base, file);
  const changedTests = lost
    .filter((fault) => isEdit(fault) && !isRetitled(fault))
    .map(asChangedTest);
  const unmet = policy.job === 'tests' ? [] : unmetIn(subject, base, red, run);
  const failing = [...unmet, ...lost.filter((fault) => !isEdit(fault))].filter(
    ({ name }) => !red.flaky.includes(name),
  );

  // No rerun could help a patch that turns nothing green.
  const isLost = fatal.length > 0 || (red.failing.length > 0 && !provenBy(base, red, run)[0]);
  const flaky = isLost ? [] : await flakyFaults(subject, policy, seen, failing);
  const faults = [...fatal, ...failing.filter(({ name }) => !flaky.includes(name))];
  return { faults, changedTests, flaky: [...unsteady, ...flaky] };
}

const countIn = ({ cases }: RepoTestRun, file?: string): number =>
  cases.filter((test) => test.file === file && test.status !== 'skipped').length;

/**
 * The patch's run, with its tests named as on the base and in red. A crash that red did not have gets
 * a second run, and `unsteady` names what crashed only once.
 */
export async function greenRun(
  subject: Subject,
  red: Red,
  only: Scope,
): Promise<{ run: RepoTestRun; unsteady: string[] }> {
  const base = await subject.run('base');
  let run = await subject.run('green', only);
  let unsteady: string[] = [];
  const crashes = loadFaults(base, run);
  const isExpected =
    red.run.outcome !== 'finished' || crashes.some(({ name }) => red.unloaded.includes(name));
  if (crashes.length > 0 && !isExpected && run.outcome !== 'time-limit') {
    const again = await subject.run('green', only, 1);
    if (loadFaults(base, again).length === 0) [run, unsteady] = [again, namesOf(crashes)];
  }
  // Red's names are the base's, except in the edited files, whose bytes are the same in red and here.
  return { run: alignNames(alignNames(run, base, subject.testPaths), red.run), unsteady };
}

/** Runs the base's tests as they were on the new code. One that fails now expected something else. */
export async function runOldTests(subject: Subject, policy: Policy, red: Red): Promise<Found> {
  if (!subject.oldTests) return { faults: [], changedTests: [], flaky: [] };
  const { only } = subject.oldTests;
  const base = await subject.run('base');
  const run = alignNames(await subject.run('old-tests', only), base);
  const seen: Seen = { side: 'old-tests', only, run };
  const fatal = loadFaults(base, run);
  // The targets of make-pass are tests of the base too, and editing one is no way to mend it.
  const now = byName(run);
  const unmended = policy.job === 'make-pass' ? red.failing : [];
  const failing = [
    ...(run.outcome === 'finished' ? await regressionsIn(subject, seen) : []),
    ...unmended
      .filter(({ name }) => now.get(name)?.status === 'failed')
      .map(({ name, file }): Fault => ({ kind: 'still-red', name, file, what: 'fails' })),
  ];
  const flaky = await flakyFaults(subject, policy, seen, failing);
  const changedTests = [...fatal, ...failing.filter(({ name }) => !flaky.includes(name))].map(
    (fault) => ({ ...asChangedTest(fault), how: 'no longer holds as the base has it' }),
  );
  return { faults: [], changedTests, flaky };
}

const asChangedTest = ({ name, file, what }: Fault): ChangedTest => ({
  test: name,
  path: file,
  how: what,
});

/** The tests that did not pass without the patch, and pass in this run of it. */
export function provenBy(base: RepoTestRun, red: Red, green: RepoTestRun): NamedTest[] {
  const passing = passingIn(green);
  const turned = red.failing.filter(({ name }) => passing.has(name));
  if (!red.isOpen) return turned;
  const [inRed, inBase] = [byName(red.run), byName(base)];
  const unseen = withStatus(green, 'passed').filter(({ name }) => !inRed.has(name));
  const added = unseen.filter(({ name }) => !inBase.has(name));
  // With no new name, it was an addition to an old test that kept its file from loading.
  const files = new Set<string | undefined>(red.edited);
  return [...turned, ...(added.length > 0 ? added : unseen.filter(({ file }) => files.has(file)))];
}

/** The new tests and the targets that do not pass. */
function unmetIn(subject: Subject, base: RepoTestRun, red: Red, run: RepoTestRun): Fault[] {
  const [now, before, broken] = [byName(run), byName(base), brokenIn(run)];
  // A file that did not load, or that had a failing test of varying name, may hold old failures.
  const excused = new Set<string | undefined>([
    ...[...brokenIn(base)].filter((file) => !red.unloaded.includes(file)),
    ...withStatus(base, 'failed').flatMap(({ name, file = [] }) => (now.has(name) ? [] : file)),
  ]);
  const appeared = withStatus(run, 'failed').filter(
    ({ name, file }) =>
      (before.get(name)?.status ?? 'skipped') === 'skipped' &&
      (!excused.has(file) || subject.testPaths.has(file ?? '')),
  );
  const wanted = new Map([...red.tests, ...appeared].map((test) => [test.name, test]));
  return [...wanted.values()].flatMap(({ name, file }): Fault[] => {
    const { status, message } = now.get(name) ?? {};
    if (status === 'passed' || (!status && broken.has(file ?? ''))) return [];
    const what = status === 'failed' ? 'fails' : status ? 'is skipped' : 'did not run';
    return [{ kind: 'still-red', name, file, what, message }];
  });
}

/** One file at a time, and no further than the first fault that holds, which settles the verdict. */
async function flakyFaults(
  subject: Subject,
  { callerTests = [] }: Policy,
  seen: Seen,
  faults: Fault[],
): Promise<string[]> {
  const flaky: string[] = [];
  for (const file of new Set(faults.map((fault) => fault.file))) {
    if (callerTests.includes(file ?? '')) break;
    const here = faults.filter((fault) => fault.file === file);
    const isOpen = ({ name }: Fault): boolean => !flaky.includes(name);
    flaky.push(...(await flakyAmong(subject, seen, here)));
    const old = here.filter((fault) => fault.kind === 'broke-test' && isOpen(fault));
    if (old.length > 0) {
      const base: Seen = { side: 'base', only: undefined, run: await subject.run('base') };
      flaky.push(...(await flakyAmong(subject, base, old)));
    }
    if (here.some(isOpen)) break;
  }
  return flaky;
}

/** Tests may write their own output. Code that rewrites the tests has not passed them. */
function rewrites(subject: Subject, without: RepoTestRun[], run: RepoTestRun): Fault[] {
  const anyway = new Set(without.flatMap(({ rewrote = [] }) => rewrote));
  const holdsTests = new Set(run.cases.map(({ file }) => file));
  return (run.rewrote ?? [])
    .filter((file) => !anyway.has(file) && (holdsTests.has(file) || !subject.testPaths.has(file)))
    .map((file) => ({
      kind: 'runner-aware',
      name: file,
      file,
      what: 'was rewritten while the tests ran, which happens only with the patch',
      fatal: true,
    }));
}
