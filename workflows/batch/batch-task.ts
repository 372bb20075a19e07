import { CancellationScope } from '@temporalio/workflow';
import {
  type BatchOptions,
  type Operation,
  REPORT_FILE,
  RESULTS_FILE,
} from '../../src/domain/batch/options';
import { headlineOf } from '../../src/domain/batch/report';
import { defineSkill, type TaskContext } from '../task';
import { quick } from './activities';
import { analyse } from './analysis';
import { BatchRun } from './batch-run';
import type { ItemWork } from './item-run';
import { optimize } from './optimization';
import { runToEnd } from './processing';

const WORK: Record<Operation, ItemWork> = {
  parallel_analysis: analyse,
  concurrent_processing: runToEnd,
  batch_optimization: optimize,
};

export const batchTask = defineSkill<BatchOptions>(async (task) => {
  const { operation, items, concurrency } = task.options;
  const run = new BatchRun(task);
  void task.status(`Running ${operation}, ${concurrency} at a time.`, {
    step: operation,
    items: { total: items.length, succeeded: 0, failed: 0 },
  });
  await run.each(WORK[operation]);
  // A canceled batch still hands over the items that it finished.
  await CancellationScope.nonCancellable(() => publish(task, run));
  task.note({ labels: { step: 'done' } });
  return headlineOf(run.metrics);
});

async function publish(task: TaskContext<BatchOptions>, run: BatchRun): Promise<void> {
  const merged = await quick.mergeResults(task.options.operation, run.items, run.metrics);
  await task.artifact({
    name: RESULTS_FILE,
    mediaType: 'application/json',
    metadata: { type: 'results' },
    hash: merged.resultsHash,
    as: 'data',
  });
  await task.artifact({
    name: REPORT_FILE,
    mediaType: 'text/markdown',
    metadata: { type: 'report' },
    hash: merged.reportHash,
  });
}
