import type { Logger } from '../domain/ports/logger';
import type {
  Conventions,
  CoverageRequest,
  FileNames,
  PlanRequest,
  TestPlan,
} from '../domain/ports/project-runner';
import type { Change, Files, Repo, Workspace } from '../domain/ports/repo';
import type { Slots } from '../sandbox/slots';
import type { Cache } from './cache';
import type { Jail, JailExit, Mount } from './jail';
import type { Report } from './reports/report';
import type { Settings } from './settings';

/** The worker's side of things. */
export interface Host {
  settings: Settings;
  jail: Jail;
  cache: Cache;
  slots: Slots;
  logger: Logger;
  signal: AbortSignal;
  onProgress: (text: string) => void;
}

export interface Project {
  base: Repo;
  /** From the repository's root, which is ''. */
  directory: string;
}

/** One workspace of a planned project. */
export interface Setup extends Host, Project, Workspace, CoverageRequest {
  plan: TestPlan;
  /** The base with the change. Packages follow these files. */
  tested: Files;
}

/** A toolchain and a project's packages, as a command in the jail sees them. */
export interface Environment {
  mounts: Mount[];
  env: Record<string, string>;
  /** Shell, run in the jail from the copy's root before any command. */
  setup?: string;
  /** Runs on the host once the copy is checked out, such as to lay packages or build output into it. */
  furnish?(copy: string, scratch: string): Promise<Mount[] | void>;
  /** Host folders whose names are struck from messages. */
  hidden: string[];
  /** What was installed or reused, in a sentence. */
  summary: string;
  /** Adds to a failure's message, such as that a missing package was left out on purpose. */
  explain?(message: string): string;
}

export type Programs = Pick<Environment, 'mounts' | 'env'>;

/** The folders are the host's. Code under test could write to them, so no link in them is followed. */
export interface EndedRun {
  exit: JailExit;
  copy: string;
  reports: string;
}

export interface TestCommand {
  /** Shell, run from `directory`. Reports go to `INSIDE.reports`. */
  script: string;
  env?: Record<string, string>;
  mounts?: Mount[];
  /**
   * Reads them from `run.reports` with `readReportFile`, since exit codes prove nothing. Names are
   * made unique, and messages tidied, afterwards.
   */
  read(run: EndedRun): Promise<Report>;
}

/** All that is particular to one language. To add one, write its folder and name it in `list.ts`. */
export interface Toolchain {
  /** Unique. A stored plan finds its toolchain by it. */
  name: string;
  fileNames: FileNames;
  /** The number of source files that it would answer for, or 0 with no such project. The most wins. */
  claim(project: Project): Promise<number>;
  /** Whether a caller's `testCommand` starts one of its runners. `readCalls` splits the line. */
  recognises(project: Project, command: string): Promise<boolean>;
  /**
   * Its name and version on this worker, which `ask` in `programs.ts` can get from the program.
   * If it is missing, throws a `PermanentError` that names the cure.
   */
  locate(host: Host): Promise<string>;
  /** What it takes to run it with no packages, beyond `/usr/bin`. A shell with no project gets this. */
  programs?(host: Host): Promise<Programs>;
  /**
   * How the tests are started, and the project's own checks. With a `testReport` it must refuse no
   * command: only its checks are used, and the plan's framework becomes `junit`.
   */
  plan(
    project: Project,
    request: PlanRequest,
  ): Promise<Pick<TestPlan, 'framework' | 'command' | 'checks'>>;
  /**
   * Needs `isTest`, `isManifest`, `isSource`, `runnerSettings` and `testsReaching`, for which every
   * test file is a safe answer.
   */
  conventions(project: Project, plan: TestPlan): Promise<Conventions>;
  /**
   * Downloads with no code run, then builds with no network. Both are kept in the cache.
   * Use `download`, then `build`, from `installer.ts`. Without it, tests get just the `programs`.
   */
  install?(setup: Setup): Promise<Environment>;
  /** The lock files that the change's manifests call for, where they differ. */
  lock?(setup: Setup): Promise<Change>;
  /**
   * What to run, and how to read its `Report`. For a runner that writes JUnit XML, return
   * `junitCommand`. `only` names test files from the repository's root. Some may not exist in this
   * workspace.
   */
  test(setup: Setup, environment: Environment, only?: string[]): Promise<TestCommand>;
}
