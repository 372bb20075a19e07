export const BATCH_WORKFLOW = 'batchTask';

export const OPERATIONS = [
  'parallel_analysis',
  'concurrent_processing',
  'batch_optimization',
] as const;

export type Operation = (typeof OPERATIONS)[number];

export const DEFAULT_CONCURRENCY = 8;

/** A task of the caller's, or the stored `ChildPlan` of one to start. */
export type BatchItem = { taskId: string } | { planHash: string };

export interface BatchOptions {
  operation: Operation;
  concurrency: number;
  /** Analysis runs the tests again, even where a task's evidence holds the result. */
  remeasure: boolean;
  items: BatchItem[];
}

export const RESULTS_FILE = 'results.json';
export const REPORT_FILE = 'report.md';
