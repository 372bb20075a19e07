import { randomUUID } from 'node:crypto';
import type { Task } from '../../src/domain/task';
import { type TaskHarness, eventually } from './task-harness';

export const historyOf = async (h: TaskHarness, task: Task) =>
  (await h.handle(task).fetchHistory()).events!;

/** Resets the latest run, unless one is named. */
export async function reset(
  h: TaskHarness,
  task: Task,
  workflowTaskFinishEventId: any,
  runId?: string,
) {
  await h.client.workflowService.resetWorkflowExecution({
    namespace: h.settings.namespace,
    workflowExecution: { workflowId: task.workflowId, runId },
    workflowTaskFinishEventId,
    reason: 'test',
    requestId: randomUUID(),
  });
}

/** A task may ask its question before this event exists, and a run that ends then cannot be Reset. */
export const firstResetPoint = (h: TaskHarness, task: Task) =>
  eventually(async () =>
    (await historyOf(h, task)).find((event) => event.workflowTaskCompletedEventAttributes),
  );

export async function resetToStart(h: TaskHarness, task: Task) {
  await reset(h, task, (await firstResetPoint(h, task)).eventId);
}
