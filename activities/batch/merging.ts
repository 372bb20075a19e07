import type { Operation } from '../../src/domain/batch/options';
import { composeReport } from '../../src/domain/batch/report';
import type {
  BatchMetrics,
  BatchResult,
  Item,
  Processed,
  ResultsByOperation,
} from '../../src/domain/batch/results';
import type { TaskSummary } from '../../src/domain/child-task';
import type { SparcDependencies } from '../dependencies';
import { TaskFiles } from '../task/task-files';
import type { Quick } from '../queues';

export interface MergingActivities {
  /** Gives the hash of the `Processed`. */
  describeTask(summary: TaskSummary): Quick<string>;
  /** Each item's result is the hash of its JSON. */
  mergeResults(
    operation: Operation,
    items: Item<string>[],
    metrics: BatchMetrics,
  ): Quick<{ resultsHash: string; reportHash: string }>;
}

export function createMergingActivities({ store }: SparcDependencies): MergingActivities {
  return {
    async describeTask(summary) {
      const files = await TaskFiles.open(store);
      const artifacts = Object.keys(
        await store.tasks.artifactHashes(files.task.caller, summary.taskId),
      );
      return files.putJson({ ...summary, artifacts } satisfies Processed);
    },

    async mergeResults(operation, stored, metrics) {
      const files = await TaskFiles.open(store);
      const items = await Promise.all(
        stored.map(async (item) =>
          'error' in item
            ? item
            : { result: await files.readJson<ResultsByOperation[Operation]>(item.result) },
        ),
      );
      const report = composeReport(operation, items, metrics);
      const result: BatchResult = {
        taskId: files.task.id,
        operation,
        taskCount: items.length,
        results: { items, report },
        metrics,
      };
      return { resultsHash: await files.putJson(result), reportHash: await files.put(report) };
    },
  };
}
