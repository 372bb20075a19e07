import type { CheckRun, RepoTestRun } from '../../domain/ports/project-runner';
import { NO_CHANGE, type Change } from '../../domain/ports/repo';
import { someOf } from '../../domain/repo/report';
import type { Fault } from '../faults';
import { namesOf, scopeOf, withStatus } from '../runs';
import type { NamedTest, Found, Policy, Reach, Scope, Side, Subject } from '../subject';
import { findSpecialCases, type SpecialCases } from '../source/special-cases';
import { checkSettingsIn } from './check-settings';
import { CoveredRuns, type RepositoryRuns } from './covered-runs';
import { hunksOf, type EditedFile } from '../source/hunks';
import { faultsInCode, faultsInText, weakenedTests, type Inspected } from './inspect';
import { findReach } from './reach';
import { findRedSide, type RedSide } from './red-side';
import { RunLog, type Layers, type JudgedProject } from './run-log';
import { splitChange } from './split';
import { findSurvivors } from './survivors';
import { syntaxErrorIn } from './syntax-errors';

const RERUN_BUDGET_MS = 4000;
const [FEWEST_RERUNS, MOST_RERUNS] = [2, 4];
/** Where the whole suite is too slow, this many test files stand in for it, or failing that fewer. */
const NEAREST_FILES = [20, 3];
const NOTHING: Layers = { change: NO_CHANGE };

/** A patch to a repository, run by the project's own toolchain on clean copies. */
export class RepositorySubject implements Subject, RepositoryRuns {
  readonly testPaths: ReadonlySet<string>;
  readonly gaps = new Set<string>();
  readonly covered: CoveredRuns = new CoveredRuns(this);
  focus: Scope;
  oldTests?: { only: Scope };
  /** What stands in for the whole suite. */
  private suite?: Promise<Scope>;
  private red?: Promise<RedSide>;
  private edited?: Promise<EditedFile[]>;

  private constructor(
    readonly patch: Inspected,
    readonly log: RunLog,
    readonly policy: Policy,
    private readonly project: JudgedProject,
  ) {
    this.testPaths = new Set(patch.tests.keys());
  }

  static async open(
    project: JudgedProject,
    change: Change,
    policy: Policy,
  ): Promise<RepositorySubject> {
    const { base, plan, runner } = project;
    const log = new RunLog(project);
    const conventions = await runner.conventions(base, plan);
    const baseRun = await log.test({ step: 'base' }, NOTHING, undefined);
    const split = await splitChange({ base, change }, conventions, baseRun);
    const patch = { base, change, ...split, plan, conventions, job: policy.job };
    const subject = new RepositorySubject(patch, log, policy, project);

    const reported = new Set(baseRun.cases.map(({ file }) => file));
    const bearingOn = async (paths: string[], laid: Change): Promise<Scope> => {
      if (paths.length === 0) return undefined;
      const reaching = await conventions.testsReaching(base.with(laid), paths);
      const own = paths.filter((path) => reported.has(path) || !conventions.isTest(path));
      const files = [...new Set([...own, ...reaching])].sort();
      return files.length > 0 ? files : undefined;
    };
    const paths = [...split.tests.keys()];
    subject.focus = await bearingOn(paths, change);
    // A new helper, such as a conftest.py, can change what old tests do as well as an edit can.
    const edited = paths.filter((path) => base.read(path));
    const ofEdited = await bearingOn(edited, NO_CHANGE);
    const reached = (subject.focus ?? []).filter((path) => reported.has(path));
    const hasOldSide = split.code.size > 0 || policy.job === 'make-pass';
    if (hasOldSide && edited.length + reached.length > 0) {
      const isWhole = edited.length > 0 && !ofEdited;
      subject.oldTests = {
        only: isWhole ? undefined : [...new Set([...(ofEdited ?? []), ...reached])].sort(),
      };
    }
    return subject;
  }

  async inspect(): Promise<Omit<Found, 'flaky'>> {
    const { base, change } = this.patch;
    const ignored = await base.ignoredIn(change);
    if (ignored.length > 0) {
      this.gaps.add(`Git ignores ${someOf(ignored)}, which the patch adds. Use "git add -f".`);
    }
    const { strike } = this.project;
    const inText = await faultsInText(this.patch, this.gaps);
    const { faults, notes } = await faultsInCode(this.patch);
    const weakened = await weakenedTests(this.patch);
    return {
      faults: [...inText, ...faults].map(this.struck),
      notes,
      changedTests: weakened.map((test) => ({ ...test, how: strike(test.how) })),
    };
  }

  async run(
    side: Side,
    only?: Scope,
    attempt?: number,
    passing?: NamedTest[],
  ): Promise<RepoTestRun> {
    if (side === 'green') return this.covered.green(only, attempt, passing);
    const { code } = this.patch;
    const scope = only ?? (await this.wholeSuite());
    if (side === 'red') {
      const { layers, stubs } = await this.redSide();
      const stubbed = Object.keys(stubs);
      const about = { step: side, ...(stubbed.length > 0 && { stubs: stubbed }) };
      return this.log.test(about, layers, scope, attempt);
    }
    const layers = { base: NOTHING, 'old-tests': { change: code, code } };
    return this.log.test({ step: side }, layers[side], scope, attempt);
  }

  async check(side: Exclude<Side, 'red'>, attempt?: number): Promise<CheckRun[]> {
    const { base, plan, change, code, conventions } = this.patch;
    // A new project has no faults of its own to inherit.
    if (side === 'base')
      return this.log.check(NO_CHANGE, this.project.scaffold ? [] : plan.checks, attempt);
    if (side === 'old-tests') {
      const settings = await checkSettingsIn({ base, change }, plan, this.project.runner.fileNames);
      const rest = new Map([...change].filter(([path]) => !settings.includes(path)));
      return settings.length > 0 ? this.log.check(rest, plan.checks, attempt) : [];
    }
    const parsed: string[] = [];
    for (const [path, content] of code) {
      if (content && !(await syntaxErrorIn(path, (await base.readText(path)) ?? '')))
        parsed.push(path);
    }
    const parsing = conventions.syntaxCheck?.(parsed);
    return this.log.check(change, [...plan.checks, ...(parsing ? [parsing] : [])], attempt);
  }

  reruns(_: Side, { durationMs }: RepoTestRun): number {
    const affordable = Math.floor(RERUN_BUDGET_MS / Math.max(1, durationMs));
    return Math.max(FEWEST_RERUNS, Math.min(MOST_RERUNS, affordable));
  }

  async specialCases(counted: NamedTest[]): Promise<SpecialCases> {
    const { base, change, conventions } = this.patch;
    const files = base.with(change);
    const paths = new Set([...this.testPaths, ...counted.flatMap(({ file }) => file ?? [])]);
    // Tests inside a source file are read on the old code, so that the new code's literals are not theirs.
    const withTests = base.with(this.patch.tests);
    const { shown, guessed } = await findSpecialCases({
      edited: (await this.editedCode()).filter(({ path }) => conventions.isSource(path)),
      tests: await Promise.all(
        [...paths].map(async (path) => ({ path, text: (await withTests.readText(path)) ?? '' })),
      ),
      failsWith: async (texts) => {
        const altered = new Map(change);
        for (const [path, text] of Object.entries(texts)) {
          altered.set(path, { kind: files.read(path)?.kind ?? 'file', bytes: Buffer.from(text) });
        }
        const run = await this.log.trial(altered, scopeOf(counted));
        const failed = new Set(namesOf(withStatus(run, 'failed')));
        return counted.some(({ name }) => failed.has(name));
      },
    });
    return { shown: shown.map(this.struck), guessed: guessed.map(this.struck) };
  }

  private readonly struck = (fault: Fault): Fault => ({
    ...fault,
    message: fault.message && this.project.strike(fault.message),
  });

  reach(counted: NamedTest[]): Promise<Reach> {
    return findReach(this, counted);
  }

  survivors(unreached: Fault[]): Promise<Fault[]> {
    return findSurvivors(this, unreached, this.project.strike);
  }

  editedCode(): Promise<EditedFile[]> {
    const { tests, code } = this.patch;
    return (this.edited ??= hunksOf(this.patch, tests, code.keys()));
  }

  wholeSuite(): Promise<Scope> {
    return (this.suite ??= this.widestScope());
  }

  /** A part of the patch as a change to the repository that it was made for. */
  withScaffold(part: Change): Change {
    return new Map([...(this.project.scaffold ?? []), ...part]);
  }

  redSide(): Promise<RedSide> {
    return (this.red ??= findRedSide(this));
  }

  /** The whole suite if it ends within its limit on the base, else the tests nearest to the patch. */
  private async widestScope(): Promise<Scope> {
    const onBase = (only: Scope): Promise<RepoTestRun> =>
      this.log.test({ step: 'base' }, NOTHING, only);
    if ((await onBase(undefined)).outcome !== 'time-limit') return undefined;
    const { base, change, code, conventions } = this.patch;
    const reaching = await conventions.testsReaching(base.with(change), [...code.keys()]);
    const needed = [...(this.focus ?? []), ...(this.policy.targets?.scope ?? [])];
    let only: string[] = [];
    for (const count of [...NEAREST_FILES, 0]) {
      only = [...new Set([...needed, ...reaching.slice(0, count)])].sort();
      if (only.length === 0 || (await onBase(only)).outcome !== 'time-limit') break;
    }
    if (only.length === 0) return undefined;
    this.gaps.add(
      `The whole suite does not end within its time limit (SPARC_REPO_TEST_SECONDS), so only ${only.length} test file(s) that reach the changed files were judged: ${someOf(only)}.`,
    );
    return only;
  }
}
