import { PermanentError, refusalOf } from '../../domain/errors';
import type { CheckRun, RepoTestRun } from '../../domain/ports/project-runner';
import type { Change, Repo } from '../../domain/ports/repo';
import { someOf } from '../../domain/repo/report';
import { grammarOf } from '../../syntax/parse';
import type { Fault } from '../faults';
import { alignNames, brokenIn, failuresIn, passingIn, ranWhole } from '../runs';
import type { Scope } from '../subject';
import { hunkMutantsOf, type HunkMutants } from './hunk-mutants';
import { quoting, type Mutant } from './mutants';
import type { RepositoryRuns } from './covered-runs';

/** `invalid`: it does not compile or load, which says nothing of the tests. */
type Outcome = 'noticed' | 'unnoticed' | 'invalid' | 'no-time';

/** Some tests, and their run on the patch as it is. */
interface Stage {
  only: Scope;
  run: RepoTestRun;
}

/** A mutant that takes this much longer than the patch, and then some, is taken to hang. */
const SLOWDOWN = 3;
const [LEAST_SLACK_MS, MOST_SLACK_MS] = [2000, 10_000];
/** For a run's clean copy, which its duration leaves out. */
const COPY_MS = 100;
const NEAREST_FILES = 3;

function outcomeOf(mutated: RepoTestRun, { run }: Stage): Outcome {
  if (mutated.outcome !== 'finished')
    return mutated.outcome === 'no-report' ? 'invalid' : 'noticed';
  const aligned = alignNames(mutated, run);
  const [known, broken, passing] = [
    new Set(failuresIn(run)),
    brokenIn(aligned),
    passingIn(aligned),
  ];
  const failures = failuresIn(aligned).filter((name) => !known.has(name));
  if (failures.length > 0)
    return failures.every((name) => broken.has(name)) ? 'invalid' : 'noticed';
  return [...passingIn(run)].every((name) => passing.has(name)) ? 'unnoticed' : 'noticed';
}

/** Runs mutants within the budget. It counts recorded durations, so cached runs end it at the same place. */
class Trials {
  private leftMs: number;
  private readonly slackMs: number;
  private near?: Stage;
  /** Absent if the whole suite is too slow to run at all. */
  private whole?: Stage;
  private typeChecks: CheckRun[] = [];

  private constructor(
    private readonly subject: RepositoryRuns,
    private readonly patched: Repo,
    seconds: number,
  ) {
    this.leftMs = seconds * 1000;
    this.slackMs = Math.max(LEAST_SLACK_MS, Math.min(MOST_SLACK_MS, this.leftMs / 10));
  }

  static async open(subject: RepositoryRuns, paths: string[], seconds: number): Promise<Trials> {
    const { base, change, conventions } = subject.patch;
    const trials = new Trials(subject, await base.extend(change), seconds);
    const { focus } = subject;
    const isFocusWhole = focus && (await ranWhole(subject, focus));
    const widest = await subject.run('green', isFocusWhole ? focus : undefined);
    const standIn = await subject.wholeSuite();
    if (!standIn && widest.outcome === 'finished') trials.whole = { only: undefined, run: widest };

    if (focus) trials.near = { only: focus, run: await subject.run('green', focus) };
    else if (standIn || widest.durationMs > trials.slackMs) {
      const only = (await conventions.testsReaching(trials.patched, paths)).slice(0, NEAREST_FILES);
      const run = only[0] && (await trials.run(change, only, trials.leftMs / 2));
      if (run) trials.near = { only, run };
    }
    // Where starting up takes most of the time, one run of all tests is cheaper than two.
    const savesLittle = 2 * (trials.near?.run.durationMs ?? 0) > widest.durationMs;
    if (
      trials.near?.run.outcome !== 'finished' ||
      (savesLittle && trials.fits(trials.whole?.run.durationMs))
    )
      trials.near = trials.whole;
    trials.typeChecks = (await subject.check('green')).filter(
      ({ name, command, passed }) => passed && /\btype|\btsc\b/.test(`${name} ${command}`),
    );
    return trials;
  }

  get hasTime(): boolean {
    return this.fits(this.near?.run.durationMs);
  }

  async changeWith({ path, text }: HunkMutants, mutant: Mutant): Promise<Change> {
    const mutated = text.slice(0, mutant.start) + mutant.text + text.slice(mutant.end);
    const edit = await this.patched.changeOf({ [path]: mutated });
    return new Map([...this.subject.patch.change, ...edit]);
  }

  /** Under the tests that bear on the patch. */
  tryNear(change: Change): Promise<Outcome> {
    return this.tryIn(this.near, change);
  }

  /** Under all the rest. Any test may reach the code, such as by starting a program. */
  async confirm(change: Change, path: string): Promise<Outcome> {
    const outcome = this.near === this.whole ? 'unnoticed' : await this.tryIn(this.whole, change);
    // Most runners strip TypeScript's types unread.
    const checks = /^(?:typescript|tsx)$/.test(grammarOf(path) ?? '') ? this.typeChecks : [];
    if (outcome !== 'unnoticed' || checks.length === 0) return outcome;
    const total = (runs: CheckRun[]): number => runs.reduce((sum, it) => sum + it.durationMs, 0);
    if (!this.fits(total(checks))) return 'no-time';
    const asked = checks.map(({ name, command }) => ({ name, command }));
    const runs = await this.subject.log.check(change, asked);
    this.leftMs -= total(runs) + COPY_MS;
    return runs.every(({ passed }) => passed) ? 'unnoticed' : 'invalid';
  }

  private fits(durationMs = Infinity): boolean {
    return durationMs + COPY_MS <= this.leftMs;
  }

  private async tryIn(stage: Stage | undefined, change: Change): Promise<Outcome> {
    if (!stage || !this.fits(stage.run.durationMs)) return 'no-time';
    const hangsAtMs = SLOWDOWN * stage.run.durationMs + this.slackMs;
    const limitMs = Math.min(hangsAtMs, this.leftMs);
    const run = await this.run(change, stage.only, limitMs);
    if (!run) return 'invalid';
    return run.outcome === 'time-limit' && limitMs < hangsAtMs ? 'no-time' : outcomeOf(run, stage);
  }

  private async run(
    change: Change,
    only: Scope,
    limitMs: number,
  ): Promise<RepoTestRun | undefined> {
    const run = await this.subject.log.trial(change, only, Math.ceil(limitMs)).catch(refusalOf);
    const ran = run instanceof PermanentError ? undefined : run;
    this.leftMs -= (ran?.durationMs ?? 0) + COPY_MS;
    return ran;
  }
}

async function hunksToTry(
  subject: RepositoryRuns,
  unreached: Fault[],
  strike: (text: string) => string,
): Promise<HunkMutants[]> {
  const { conventions } = subject.patch;
  const hunks: HunkMutants[] = [];
  const unread: string[] = [];
  for (const file of await subject.editedCode()) {
    const { path, after } = file;
    if (!after || !conventions.isSource(path) || conventions.isManifest(path)) continue;
    const missed = unreached.filter((fault) => fault.file === path);
    const isUnreached = (at: number): boolean =>
      missed.some(({ line, endLine = line }) => (line ?? at) <= at && at <= (endLine ?? at));
    const grammar = grammarOf(path);
    if (grammar) hunks.push(...(await hunkMutantsOf(file, grammar, quoting(strike), isUnreached)));
    else unread.push(path);
  }
  if (unread.length > 0)
    subject.gaps.add(`No fault was put into ${someOf(unread)}: there is no parser for it.`);
  // Red has shown what undoing the only hunk does, and undoing a refactoring should change nothing.
  const undoes = hunks.length > 1 && subject.policy.job !== 'refactor';
  return hunks
    .map((hunk) =>
      undoes && hunk.undo ? { ...hunk, mutants: [hunk.undo, ...hunk.mutants] } : hunk,
    )
    .filter(({ mutants }) => mutants.length > 0);
}

/** Puts faults into the changed code, one at a time, and names those that no test notices. */
export async function findSurvivors(
  subject: RepositoryRuns,
  unreached: Fault[],
  strike: (text: string) => string,
): Promise<Fault[]> {
  const { mutationSeconds: seconds = 0 } = subject.policy;
  const hunks = seconds > 0 ? await hunksToTry(subject, unreached, strike) : [];
  if (hunks.length === 0) return [];
  const trials = await Trials.open(subject, [...new Set(hunks.map(({ path }) => path))], seconds);
  const survivors: Fault[] = [];
  const unconfirmed: string[] = [];
  const tried = new Set<HunkMutants>();

  /** Tries the hunk's next mutant that compiles, and gives it if the nearest tests miss it. */
  async function takeTurn(hunk: HunkMutants): Promise<Mutant | undefined> {
    for (let mutant = hunk.mutants[0]; mutant && trials.hasTime; mutant = hunk.mutants[0]) {
      const outcome = await trials.tryNear(await trials.changeWith(hunk, mutant));
      if (outcome === 'no-time') break;
      hunk.mutants.shift();
      if (outcome === 'invalid') continue;
      tried.add(hunk);
      return outcome === 'unnoticed' ? mutant : undefined;
    }
    return undefined;
  }

  const open = (): HunkMutants[] => hunks.filter(({ mutants }) => mutants.length > 0);
  while (trials.hasTime && open().length > 0) {
    const suspects: [HunkMutants, Mutant][] = [];
    for (const hunk of open()) {
      const mutant = await takeTurn(hunk);
      if (mutant) suspects.push([hunk, mutant]);
    }
    for (const [hunk, mutant] of suspects) {
      const [{ path: file }, { line, endLine, what }] = [hunk, mutant];
      const outcome = await trials.confirm(await trials.changeWith(hunk, mutant), file);
      const name = `${file}:${line}`;
      if (outcome === 'no-time') unconfirmed.push(`${name}, where ${what}`);
      if (outcome !== 'unnoticed') continue;
      const said = `passes every test after ${what}`;
      survivors.push({ kind: 'survivor', name, what: said, file, line, endLine });
      // One finding says that a line, or a whole hunk, lacks a test.
      hunk.mutants = mutant === hunk.undo ? [] : hunk.mutants.filter((it) => it.line !== line);
    }
  }

  const budget = `${seconds} s (mutationSeconds)`;
  const left = open().reduce((sum, { mutants }) => sum + mutants.length, 0);
  const untouched = open().filter((hunk) => !tried.has(hunk));
  if (left > 0) {
    const places = someOf(untouched.map(({ path, mutants }) => `${path}:${mutants[0]?.line}`));
    const none = places && ` None was tried at ${places}.`;
    subject.gaps.add(`${left} deliberate fault(s) did not fit in ${budget}.${none}`);
  }
  if (unconfirmed.length > 0) {
    subject.gaps.add(
      `The nearest tests miss a deliberate fault at ${someOf(unconfirmed)}. Whether anything else notices did not fit in ${budget}.`,
    );
  }
  return survivors.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}
