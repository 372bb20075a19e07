import type { Coverage, CoverageRequest, RepoTestRun } from '../../domain/ports/project-runner';
import { alignNames, failuresIn, namesOf, passingIn, scopeOf } from '../runs';
import type { NamedTest, Policy, Scope, Subject } from '../subject';
import { changedCodeIn, type ChangedCode } from './changed-code';
import type { EditedFile } from '../source/hunks';
import type { Inspected } from './inspect';
import type { Layers, RunLog } from './run-log';

/** A patch to a repository and its runs, as the searches for reach, survivors and stubs use them. */
export interface RepositoryRuns extends Pick<Subject, 'testPaths' | 'focus' | 'run' | 'check'> {
  readonly patch: Inspected;
  readonly policy: Policy;
  readonly log: RunLog;
  readonly covered: CoveredRuns;
  readonly gaps: Set<string>;
  /** The hunks of the patch that are not tests, at the lines that they have in the green run. */
  editedCode(): Promise<EditedFile[]>;
  /** Undefined, unless some files stand in for a suite that is too slow. */
  wholeSuite(): Promise<Scope>;
}

const GREEN = { step: 'green' } as const;

const passesAll = (run: RepoTestRun, names: Iterable<string>): boolean => {
  const passing = passingIn(run);
  return run.outcome === 'finished' && [...names].every((name) => passing.has(name));
};

/**
 * Takes coverage in green runs that the judge makes anyway: the first repeat of the new tests, and
 * the whole suite. Measuring can slow or break a test, so a run in which one fails is set aside, and
 * the judge gets a plain one.
 */
export class CoveredRuns {
  /** Those that took coverage, and in which nothing failed that should pass. */
  readonly kept: RepoTestRun[] = [];
  private readonly results = new Map<string, Promise<RepoTestRun>>();
  private code?: Promise<ChangedCode[]>;
  private repeated?: { coverage?: Coverage };
  private suite?: RepoTestRun;
  private wasWholeTried = false;

  constructor(private readonly subject: RepositoryRuns) {}

  /** Of the source files that the patch adds or edits. */
  changedCode(): Promise<ChangedCode[]> {
    const { conventions, change } = this.subject.patch;
    const isKeptSource = ({ path }: { path: string }): boolean =>
      conventions.isSource(path) && Boolean(change.get(path));
    this.code ??= this.subject.editedCode().then((all) => changedCodeIn(all.filter(isKeptSource)));
    return this.code;
  }

  /** `passing` are the tests that this run repeats, where all of them passed the first time. */
  green(only: Scope, attempt = 0, passing?: NamedTest[]): Promise<RepoTestRun> {
    const run = async (): Promise<RepoTestRun> => {
      const scope = only ?? (await this.subject.wholeSuite());
      let covered: RepoTestRun | undefined;
      if (attempt === 1 && passing) covered = await this.repeat(scope, passing);
      else if (attempt === 0 && !only) covered = await this.whole();
      const { log } = this.subject;
      return covered
        ? log.record(GREEN, this.layers(), scope, attempt, covered)
        : log.test(GREEN, this.layers(), scope, attempt);
    };
    const key = JSON.stringify([only, attempt]);
    const result = this.results.get(key) ?? run();
    this.results.set(key, result);
    return result;
  }

  /** What each of the tests that went from red to green ran. */
  async ofCounted(tests: NamedTest[]): Promise<Coverage | undefined> {
    if (!this.repeated) await this.repeat(scopeOf(tests), tests);
    return this.repeated?.coverage;
  }

  /** What these tests run with no others before them, if they still pass then. */
  async ofAlone(tests: NamedTest[]): Promise<Coverage | undefined> {
    const run = await this.take(scopeOf(tests), { coverTests: namesOf(tests), alone: true });
    return run && passesAll(run, namesOf(tests)) ? run.coverage : undefined;
  }

  /** What the whole suite ran, unless that would say nothing new or cannot be measured. */
  async ofSuite(): Promise<Coverage | undefined> {
    const onBase = await this.subject.run('base');
    const isWhole = (run: RepoTestRun): boolean => {
      const seen = new Set(run.cases.map(({ file }) => file));
      const files = [...onBase.cases, ...onBase.broken].map(({ file }) => file);
      return files.length > 0 && files.every((file) => file && seen.has(file));
    };
    const found = this.kept.find(isWhole) ?? (this.wasWholeTried ? this.suite : await this.whole());
    return found?.coverage;
  }

  /** The changed lines that no run so far is known to have run, for each hunk. */
  unseenIn({ path, hunks }: ChangedCode): number[][] {
    const ran = new Set(this.kept.flatMap(({ coverage }) => coverage?.ran[path] ?? []));
    const lists = this.kept.map(({ coverage }) => coverage?.missed[path]);
    const missed = lists.some(Boolean) ? new Set(lists.flatMap((list) => list ?? [])) : undefined;
    return hunks.map((lines) => lines.filter((it) => !ran.has(it) && (missed?.has(it) ?? true)));
  }

  private async repeat(only: Scope, tests: NamedTest[]): Promise<RepoTestRun | undefined> {
    const names = namesOf(tests);
    const first = await this.take(only, { coverTests: names });
    this.repeated = {};
    if (!first) return undefined;
    // A failure is put down to measuring only if it comes again. Else the test is flaky.
    const run = passesAll(first, names) ? first : await this.take(only, { coverTests: names }, 1);
    if (!run || !passesAll(run, names)) return undefined;
    this.repeated = run;
    this.kept.push(run);
    return first;
  }

  private async whole(): Promise<RepoTestRun | undefined> {
    const isOpen = (file: ChangedCode): boolean => this.unseenIn(file).flat().length > 0;
    if (!(await this.changedCode()).some(isOpen)) return undefined;
    this.wasWholeTried = true;
    const run = await this.take(await this.subject.wholeSuite(), { coverTests: [] });
    if (!run) return undefined;
    const onBase = await this.subject.run('base');
    const { testPaths } = this.subject;
    const aligned = alignNames(run, onBase, testPaths);
    const failedBefore = new Set(failuresIn(onBase));
    const untouched = onBase.cases.filter(
      (it) => it.status === 'passed' && !testPaths.has(it.file ?? ''),
    );
    const isSound =
      passesAll(aligned, namesOf(untouched)) &&
      failuresIn(aligned).every((name) => failedBefore.has(name));
    if (!isSound) return undefined;
    this.kept.push((this.suite = run));
    return run;
  }

  private async take(
    only: Scope,
    wanted: CoverageRequest,
    attempt = 0,
  ): Promise<RepoTestRun | undefined> {
    const { patch, policy, log } = this.subject;
    const isWanted = policy.job !== 'tests' && (policy.judgedFor?.includes('hollow-test') ?? true);
    if (!isWanted || patch.plan.testReport) return undefined;
    const cover = (await this.changedCode()).map(({ path }) => path);
    return cover.length > 0
      ? log.covered(patch.change, only, { cover, ...wanted }, attempt)
      : undefined;
  }

  private layers(): Layers {
    const { change, tests, code } = this.subject.patch;
    return { change, tests, code };
  }
}
