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
  items: BatchItem[];
}

export const RESULTS_FILE = 'results.json';
export const REPORT_FILE = 'report.md';
