import { CancellationScope } from '@temporalio/workflow';
import {
  type BatchOptions,
  type Operation,
  REPORT_FILE,
  RESULTS_FILE,
} from '../../src/domain/batch/options';
import { headlineOf } from '../../src/domain/batch/report';
import { ITEM_ERRORS } from '../../src/domain/batch/results';
import { quick } from '../activities';
import { defineSkill, type TaskContext, type TaskSummary } from '../task';
import { BatchRun } from './batch-run';
import { ItemFailure, type ItemRun, type ItemWork } from './item-run';
import { optimize } from './optimization';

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

/** Measures a task's code, then has the model review its artifacts with the figures at hand. */
async function analyse(item: ItemRun): Promise<string> {
  const taskId = await item.settledTask();
  const { remeasure } = item.batch.options;
  const { brief, hash } = await item.sandbox('measuring').measureTask(taskId, { remeasure });
  const review = await item.draft(brief, { step: 'review' });
  return quick.addReview(hash, review);
}

/** Runs a message as a child task, or waits for a task that the caller started. */
async function runToEnd(item: ItemRun): Promise<string> {
  const { input, batch } = item;
  const ended =
    'taskId' in input ? await batch.awaitTask(input.taskId) : await runChild(item, input.planHash);
  if (ended.state === 'completed') return quick.describeTask(ended);
  const code = ended.state === 'canceled' ? ITEM_ERRORS.canceled : ITEM_ERRORS.failed;
  throw new ItemFailure(code, ended.text || `The task was ${ended.state}.`);
}

async function runChild(item: ItemRun, hash: string): Promise<TaskSummary> {
  const child = await item.batch.startChild({ hash });
  item.taskId = child.taskId;
  void item.batch.status(`Item ${item.number} is task ${child.taskId}.`);
  const ended = await child.ended;
  if (child.isOwn) item.spend(ended.usage);
  return ended;
}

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
