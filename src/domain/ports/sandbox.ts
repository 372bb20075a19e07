import type { Language } from '../language';
import type { PartHealth } from './health';

export interface TestCase {
  /** Suite and test names joined by " > ", unique within a run and stable between runs. */
  name: string;
  status: 'passed' | 'failed' | 'skipped';
  /** Assertions that were really evaluated. */
  assertions: number;
  /** Why it failed, short and without host paths. */
  message?: string;
  /** The values that a failed equality compared, printed so that equal values print the same. */
  expected?: string;
  actual?: string;
}

/** Only `finished` means that the runner reported on every test, undisturbed. */
export type RunOutcome =
  | 'finished'
  | 'load-error'
  | 'exited-early'
  | 'tampered'
  | 'time-limit'
  | 'memory-limit'
  | 'output-limit';

export interface TestRun {
  outcome: RunOutcome;
  cases: TestCase[];
  /** For any outcome but `finished`: the cause, fit to show a model or a user. */
  problem?: string;
  durationMs: number;
}

/** `code` is run as `implementation`, under the language's extension. */
export interface Program {
  language: Language;
  code: string;
  tests: string;
}

/** Stand-ins for everything that the tests import. */
export type StubKind = 'throws' | 'returns-nothing';

export interface TypeProblem {
  line: number;
  message: string;
}

/** Lines of the implementation that hold code. Line numbers start at 1. */
export interface ModuleCoverage {
  covered: number;
  total: number;
  uncoveredLines: number[];
}

export interface SurvivingMutant {
  line: number;
  /** Such as "`<` to `<=`". */
  change: string;
}

/** How many small faults, put into the code one at a time, the tests noticed. */
export interface MutationResult {
  killed: number;
  survived: SurvivingMutant[];
  /** Mutants left over when the time ran out. */
  notTried: number;
}

export interface FunctionComplexity {
  name: string;
  line: number;
  /** Cyclomatic: one more than the function's own decisions. */
  complexity: number;
}

/** Failing tests are values. Calls throw only on abort, or `PermanentError` with no isolation. */
export interface Sandbox {
  runTests(program: Program, signal?: AbortSignal): Promise<TestRun>;
  /** A hint that runs will follow soon, so that what they need can start now. */
  expectRuns(language: Language, count?: number): void;
  stubFor(language: Language, tests: string, kind: StubKind): Promise<string>;
  /** Empty for languages without a type checker. */
  checkTypes(language: Language, code: string): Promise<TypeProblem[]>;
  /** Undefined for a language without it, and when the run does not finish. */
  measureCoverage(program: Program, signal?: AbortSignal): Promise<ModuleCoverage | undefined>;
  /**
   * A mutant is killed when a test that passes on the code no longer does. Undefined for a
   * language without it, and when no test passes on the code.
   */
  measureMutation(
    program: Program,
    options: { maxSeconds: number },
    signal?: AbortSignal,
  ): Promise<MutationResult | undefined>;
  /** Undefined for a language without it, and for code that does not parse. */
  measureComplexity(language: Language, code: string): Promise<FunctionComplexity[] | undefined>;
  /** `deno` is needed for any task; `python` only for Python. */
  health(): Promise<{ deno: PartHealth; python: PartHealth }>;
  /** Probes only what that language needs. */
  healthFor(language: Language): Promise<PartHealth>;
  close(): Promise<void>;
}
