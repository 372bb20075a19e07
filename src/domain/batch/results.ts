import type { TaskSummary } from '../child-task';
import type { ModuleCoverage, FunctionComplexity, RunOutcome, TypeProblem } from '../ports/sandbox';
import type { SuiteKind } from '../judge/evidence';
import type { Language } from '../language';
import type { Operation } from './options';

export interface BatchFinding {
  kind: 'type-error' | 'failing-test' | 'uncovered' | 'complexity' | 'review';
  source: 'measured' | 'model';
  /** An artifact of the task. */
  file: string;
  line: number;
  message: string;
  /** What stands on that line. */
  quote: string;
}

export const ITEM_ERRORS = {
  unsuitable: -32004,
  limitReached: -32042,
  failed: -32052,
  canceled: -32053,
} as const;

export interface ItemError {
  code: (typeof ITEM_ERRORS)[keyof typeof ITEM_ERRORS];
  message: string;
  data?: { taskId: string };
}

export type Item<Result> = { result: Result } | { error: ItemError };

export interface SuiteMeasurement {
  file: string;
  kind: SuiteKind;
  outcome: RunOutcome;
  passed: number;
  failed: number;
  skipped: number;
  /** Taken from the task's evidence, where the same bytes had been run. */
  recorded: boolean;
}

export interface CodeMeasurement {
  file: string;
  sha256: string;
  language: Language;
  /** Those that are not blank. */
  lines: number;
  typeErrors: TypeProblem[];
  /** Null for code that does not parse. */
  complexity: { highest: number; total: number; functions: FunctionComplexity[] } | null;
}

export interface Measurement extends CodeMeasurement {
  tests: { passed: number; failed: number; skipped: number; suites: SuiteMeasurement[] };
  /** What any of the suites reaches. Null when none ran to its end. */
  coverage: (ModuleCoverage & { recorded: boolean }) | null;
}

export interface Analysis {
  taskId: string;
  /** Null for a task without code. */
  measured: Measurement | null;
  findings: BatchFinding[];
  /** What the model said without naming a line that exists. */
  remarks: string[];
  reviewed: string[];
  notices: string[];
}

export interface Processed extends TaskSummary {
  artifacts: string[];
}

export interface TestedCode extends CodeMeasurement {
  tests: { passed: number; failed: number };
}

export interface Optimization {
  taskId: string;
  outcome: 'refactored' | 'unchanged' | 'rolled-back';
  /** Why the refactoring was rolled back. */
  reason?: string;
  /** The batch's artifact that holds the refactored code. */
  artifact?: string;
  frozenTests: { file: string; sha256: string }[];
  before: TestedCode;
  /** The code that stands, which is `before` unless it was refactored. */
  after: TestedCode;
  notices: string[];
}

export interface ResultsByOperation {
  parallel_analysis: Analysis;
  concurrent_processing: Processed;
  batch_optimization: Optimization;
}

export interface BatchMetrics {
  wallTimeMs: number;
  /** The sum over the items, from start to end of each. */
  itemTimeMs: number;
  concurrency: number;
  peakConcurrency: number;
  succeeded: number;
  failed: number;
  modelCalls: number;
  inputTokens: number;
  outputTokens: number;
  /** Absent where the price is unknown. */
  costUsd?: number;
}

/** The content of `results.json`, and the answer to a blocking call. */
export interface BatchResult<O extends Operation = Operation> {
  taskId: string;
  operation: O;
  taskCount: number;
  results: { items: Item<ResultsByOperation[O]>[]; report: string };
  metrics: BatchMetrics;
}

/** The type of the failure that becomes the item error `unsuitable`. */
export const UNSUITABLE_FAILURE = 'UnsuitableItem';
