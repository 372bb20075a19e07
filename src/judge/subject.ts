import type { ChangedTest, FindingKind } from '../domain/judge/findings';
import type { CheckRun, RepoTestCase, RepoTestRun } from '../domain/ports/project-runner';
import type { Targets } from '../domain/repo/evidence';
import type { JobKind } from '../domain/repo/job';
import type { Fault } from './faults';
import type { SpecialCases } from './source/special-cases';

/** `red` is the base with the patch's tests, and `old-tests` the patch's code with the base's. */
export type Side = 'base' | 'red' | 'old-tests' | 'green';

/** Test files. Undefined is the whole suite. */
export type Scope = string[] | undefined;

export type NamedTest = Pick<RepoTestCase, 'name' | 'file'>;

export interface Policy {
  job: JobKind;
  existingTests: 'keep' | 'update';
  /** What `make-pass` has to mend. */
  targets?: Targets;
  /** Test files that the caller sent. They may change what the base expects, and must pass every time. */
  callerTests?: string[];
  /** Default: all. */
  judgedFor?: readonly FindingKind[];
  /** The time to spend on looking for survivors. 0 is none. */
  mutationSeconds?: number;
}

/** What one step of the judge found. */
export interface Found {
  faults: Fault[];
  changedTests: ChangedTest[];
  flaky: string[];
  /** What is worth knowing and does not block. */
  notes?: Fault[];
}

export interface Reach {
  /** One for each test that runs none of the changed code, under the test's name. */
  hollow: Fault[];
  unreached: Fault[];
}

/** A base and a patch, as the judge sees them. A repository and a module each have their own runner. */
export interface Subject {
  /** The test files, helpers and fixtures that the patch adds, edits or removes. */
  readonly testPaths: ReadonlySet<string>;
  /** The tests that those bear on. They run first, and alone while the work goes on. */
  readonly focus: Scope;
  /** Set if tests of the base are edited: those to run again as they were, on the new code. */
  readonly oldTests?: { only: Scope };
  /** What the runs so far leave open, in sentences. */
  readonly gaps: ReadonlySet<string>;

  /** What shows without a run. */
  inspect(): Promise<Omit<Found, 'flaky'>>;
  /**
   * The same side, scope and attempt give the same run. Another `attempt` is another run of the same
   * thing, and may name the tests that it repeats if all were `passing`, to take their coverage.
   */
  run(side: Side, only?: Scope, attempt?: number, passing?: NamedTest[]): Promise<RepoTestRun>;
  /** With `old-tests`, the patch under the base's settings for them; none if it leaves those alone. */
  check(side: Exclude<Side, 'red'>, attempt?: number): Promise<CheckRun[]>;
  /** How often a result of this run is repeated before it may decide the verdict. */
  reruns(side: Side, run: RepoTestRun): number;

  /** Of a patch whose tests pass. `counted` are those that went from red to green. */
  specialCases(counted: NamedTest[]): Promise<SpecialCases>;
  reach(counted: NamedTest[]): Promise<Reach>;
  /** The faults put into the changed code that no test notices. */
  survivors(unreached: Fault[]): Promise<Fault[]>;
}
