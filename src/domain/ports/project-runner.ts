import type { PartHealth } from './health';
import type { Change, Files, Repo, Workspace } from './repo';

/** A project's type check, linter or build: a line of shell that exits 0 when all is well. */
export interface Check {
  /** Short, such as `lint` or `go vet`. */
  name: string;
  command: string;
}

/** What a caller may say about how a project is tested. The rest is found in the base. */
export interface PlanRequest {
  /** The package to work in, from the repository's root. */
  directory?: string;
  testCommand?: string;
  /** Where `testCommand` writes JUnit XML, from `directory`. */
  testReport?: string;
  /** Commands, in place of those that would be found. */
  checks?: string[];
}

/** How a project is tested. Plain data, so that `evidence.json` can hold it. */
export interface TestPlan {
  toolchain: string;
  /** The test runner, such as `jest` or `go`. */
  framework: string;
  /** As a person would type it in `directory`. */
  command: string;
  directory?: string;
  testReport?: string;
  checks: Check[];
}

export interface RepoTestCase {
  /** `FILE > suite > test`: unique within a run, and the same whichever files are run with it. */
  name: string;
  /** From the repository's root, where the report tells. */
  file?: string;
  status: 'passed' | 'failed' | 'skipped';
  message?: string;
}

/** Line numbers, by path from the repository's root. */
export type LinesByFile = Record<string, number[]>;

/** What ran of the files that were asked about. A file that is in neither list was not measured. */
export interface Coverage {
  ran: LinesByFile;
  /** Lines that hold code and did not run. It lacks a file of which more may have run unseen. */
  missed: LinesByFile;
  /** The files that nothing even loaded, in a language that runs a file to load it. */
  unloaded?: string[];
  /**
   * What ran during each test and its hooks, by `RepoTestCase.name`, where the runner can tell.
   * A test that is absent was not measured.
   */
  byTest?: Record<string, LinesByFile>;
}

export interface CoverageRequest {
  /** The source files whose coverage is wanted. */
  cover?: string[];
  /** The tests that `Coverage.byTest` is wanted for. It may hold others too. */
  coverTests?: string[];
  /** No other test need run, so none can have filled a cache for them. */
  alone?: boolean;
}

export interface RepoTestRun {
  /** Only `finished` means that the runner reported on every test that it could load. */
  outcome: 'finished' | 'no-report' | 'time-limit' | 'memory-limit' | 'output-limit';
  cases: RepoTestCase[];
  /** Test files that did not load, compile or run to their end, with the runner's own words. */
  broken: { file: string; message: string }[];
  problem?: string;
  /** Tests and runner settings that the run itself rewrote, added or removed. */
  rewrote?: string[];
  /** If it was asked for, and the toolchain can give it. */
  coverage?: Coverage;
  durationMs: number;
}

export interface CheckRun extends Check {
  passed: boolean;
  /** The end of what it printed, if it failed. */
  output?: string;
  durationMs: number;
}

/** What a toolchain can tell from a file's name alone, and so before a project has a plan. */
export interface FileNames {
  /** The endings of source files, by the language's name in `evidence.json`. */
  languages: Record<string, RegExp>;
  /** A folder that holds one of these is a project. */
  projects: string[];
  /** Other files that decide which packages are installed. Lock files need no mention. */
  packages?: RegExp;
  /** Names that mark a file of tests in any folder, such as one that a caller attaches. */
  tests?: RegExp;
  /** Files that decide what a linter or a type checker accepts. */
  checkSettings?: RegExp;
}

/** Of every toolchain. */
export type KnownNames = readonly FileNames[];

/** What a toolchain knows of a project's files without running them. Paths are from the root. */
export interface Conventions {
  /** A test, or what tests rest on: helpers, fixtures, snapshots. */
  isTest(path: string): boolean;
  /** It declares or locks dependencies. */
  isManifest(path: string): boolean;
  /** Code that this runner can load. A green run says nothing of any other file. */
  isSource(path: string): boolean;
  /**
   * The part of a file that decides how the tests run, in a form that compares: all of
   * `jest.config.js`, the test scripts of `package.json`. Undefined where there is none.
   */
  runnerSettings(path: string, text: string): string | undefined;
  /**
   * For tests that lie inside source files: the text `code` with its own tests replaced by those
   * of the text `tests`. It is `code` itself where the two hold the same tests.
   */
  withTestsOf?(path: string, code: string, tests: string): Promise<string>;
  /** A check that fails if one of these files does not parse, where our own parser is too lenient. */
  syntaxCheck?(paths: string[]): Check | undefined;
  /** The test files that can reach any of these files. */
  testsReaching(files: Files, paths: string[]): Promise<string[]>;
}

export interface RunnerCall {
  signal?: AbortSignal;
  /** One line on what is slow, such as an install. */
  onProgress?: (text: string) => void;
}

/**
 * A project's own tools, in the sandbox, on a clean copy for each call. Packages follow the
 * workspace's manifests, and are installed first where this worker lacks them; how the tests are
 * started follows the base. Failing tests are values. A `PermanentError` names its cure, and any
 * other error is worth a retry.
 */
export interface ProjectRunner {
  readonly fileNames: KnownNames;
  /** Refuses at once if the toolchain or the sandbox is missing. */
  plan(base: Repo, request: PlanRequest): Promise<TestPlan>;
  conventions(base: Repo, plan: TestPlan): Promise<Conventions>;
  /** Says in a sentence what it did. */
  install(workspace: Workspace, plan: TestPlan, call?: RunnerCall): Promise<string>;
  /** The workspace's change, with the lock file brought in line with any manifest that it edits. */
  lock(workspace: Workspace, plan: TestPlan, call?: RunnerCall): Promise<Change>;
  /** With `only`, at least the tests of those files run, and as few others as the runner allows. */
  test(
    workspace: Workspace,
    plan: TestPlan,
    call?: RunnerCall & CoverageRequest & { only?: string[]; timeLimitMs?: number },
  ): Promise<RepoTestRun>;
  /** In order, on one copy. One that fails does not stop the next. */
  check(
    workspace: Workspace,
    plan: TestPlan,
    checks: Check[],
    call?: RunnerCall,
  ): Promise<CheckRun[]>;
  health(): Promise<PartHealth>;
}
