import type { CheckResult, FindingKind } from '../domain/judge/findings';
import { runChecks } from './checks';
import { flakyAmong } from './flakiness';
import { greenRun, provenBy, runGreen, runOldTests } from './green';
import { blockingFaults, conclude, type Judgement } from './judgement';
import { findRed } from './red';
import { namesOf, ranWhole } from './runs';
import type { NamedTest, Found, Policy, Subject } from './subject';

type Step = () => Promise<Partial<Found> | undefined>;

/**
 * Judges a patch by what happens when its tests run: without it, with it, and as the base had them.
 * No model takes part and nothing is remembered. Cheap steps come first, and the first one that
 * finds a blocking fault is the last.
 */
export async function judge(subject: Subject, policy: Policy): Promise<Judgement> {
  const found: Required<Found> = { notes: [], ...(await subject.inspect()), flaky: [] };
  if (blockingFaults(found, policy).length > 0) return conclude(subject, policy, { found });

  const red = await findRed(subject, policy);
  found.flaky.push(...red.flaky);
  let proven: NamedTest[] = [];
  let checks: CheckResult[] = [];
  const looksFor = (kind: FindingKind): boolean =>
    policy.job !== 'tests' && (policy.judgedFor?.includes(kind) ?? true);

  function counted(): NamedTest[] {
    const hollow = found.notes.filter(({ kind }) => kind === 'hollow-test');
    const uncounted = new Set([...found.flaky, ...namesOf(hollow)]);
    return proven.filter(({ name }) => !uncounted.has(name));
  }

  const confirmGreen: Step = async () => {
    const { run } = await greenRun(subject, red, red.only);
    proven = provenBy(await subject.run('base'), red, run);
    const flaky = await flakyAmong(subject, { side: 'green', only: red.only, run }, counted());
    const what = 'passes only some of the time';
    const faults = proven
      .filter(({ name, file = '' }) => flaky.includes(name) && policy.callerTests?.includes(file))
      .map((test) => ({ ...test, kind: 'still-red' as const, what }));
    return { faults, flaky };
  };

  const findSpecialCases: Step = async () => {
    const { shown, guessed } = await subject.specialCases(counted());
    return { faults: shown, notes: guessed };
  };

  const weighTests: Step = async () => {
    const { hollow, unreached } = await subject.reach(counted());
    const isProven = counted().length > hollow.length || policy.job === 'refactor';
    const survivors = isProven && looksFor('survivor') ? await subject.survivors(unreached) : [];
    return { notes: [...hollow, ...unreached, ...survivors] };
  };

  const steps: Step[] = [
    () => runGreen(subject, policy, red, red.only),
    () => runOldTests(subject, policy, red),
    async () => (policy.job === 'tests' ? undefined : confirmGreen()),
    async () => (looksFor('special-case') && counted()[0] ? findSpecialCases() : undefined),
    async () =>
      (await ranWhole(subject, red.only)) ? undefined : runGreen(subject, policy, red, undefined),
    async () => ({ checks } = await runChecks(subject, red.checks)),
    async () => (looksFor('hollow-test') ? weighTests() : undefined),
  ];
  let stepsPassed = 0;
  for (const step of steps) {
    const { faults = [], changedTests = [], flaky = [], notes = [] } = (await step()) ?? {};
    found.faults.push(...faults);
    found.changedTests.push(...changedTests);
    found.flaky.push(...flaky);
    found.notes.push(...notes);
    if (blockingFaults(found, policy).length > 0) break;
    stepsPassed++;
  }
  return conclude(subject, policy, {
    found,
    red,
    counted: namesOf(counted()),
    checks,
    stepsPassed,
  });
}
