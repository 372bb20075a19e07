// The workflow run that the running activity belongs to, and its task.
import { Context } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';
import { PermanentError, UnavailableError } from '../../src/domain/errors';
import type { Writer } from '../../src/domain/events';
import type { ResetPoint, TaskStore, WorkflowRun } from '../../src/domain/ports/task-store';
import type { TaskRecord } from '../../src/domain/task';

type HistoryEvents = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>;

export function currentRun(): WorkflowRun {
  const run = Context.current().info.workflowExecution;
  if (!run) throw new PermanentError("Only a task's workflow can call this activity.");
  return { workflowId: run.workflowId, runId: run.runId };
}

export function currentWriter(): Writer {
  return { runId: currentRun().runId, activityId: Context.current().info.activityId };
}

/** Asks the store, since after a Reset the run may write to a successor. */
export async function currentTask(tasks: TaskStore, carry?: string[]): Promise<TaskRecord> {
  const run = currentRun();
  const findResetPoint = async (): Promise<ResetPoint | undefined> =>
    resetPointIn(await historyOf(run));
  const task = await tasks.taskOfRun(run, { findResetPoint, carry });
  if (task) return task;
  throw new PermanentError(
    `No stored task has the workflow id ${run.workflowId}. Start tasks through the API, and give API and workers the same database.`,
  );
}

async function historyOf({ workflowId, runId }: WorkflowRun): Promise<HistoryEvents> {
  try {
    const handle = Context.current().client.workflow.getHandle(workflowId, runId);
    return (await handle.fetchHistory()).events ?? [];
  } catch (cause) {
    throw new UnavailableError('temporal', "Temporal did not give the run's history.", { cause });
  }
}

/** A reset run's history is its base run's, up to a failed workflow task that names the new run. */
function resetPointIn(events: HistoryEvents): ResetPoint | undefined {
  // A slow step may first call when a further Reset has replaced its run. It must take nothing back.
  if (events.at(-1)?.workflowExecutionTerminatedEventAttributes) {
    throw new PermanentError('This run of the workflow has been terminated.');
  }
  const point: ResetPoint = [];
  const scheduled = new Map<string, string>();
  let runId = events[0]?.workflowExecutionStartedEventAttributes?.originalExecutionRunId ?? '';
  let ended = new Set<string>();
  for (const event of events) {
    const activityId = event.activityTaskScheduledEventAttributes?.activityId;
    if (activityId) scheduled.set(String(event.eventId), activityId);
    const ending =
      event.activityTaskCompletedEventAttributes ??
      event.activityTaskFailedEventAttributes ??
      event.activityTaskTimedOutEventAttributes ??
      event.activityTaskCanceledEventAttributes;
    const endedId = ending ? scheduled.get(String(ending.scheduledEventId)) : localIdIn(event);
    if (endedId) ended.add(endedId);
    const newRunId = event.workflowTaskFailedEventAttributes?.newRunId;
    if (!newRunId) continue;
    point.push({ runId, ended });
    [runId, ended] = [newRunId, new Set()];
  }
  return point.length > 0 ? point : undefined;
}

/** The SDK records a local activity as one marker, when it has ended. */
function localIdIn({
  markerRecordedEventAttributes: marker,
}: HistoryEvents[0]): string | undefined {
  const json = marker?.markerName === 'core_local_activity' && marker.details?.data?.payloads?.[0];
  if (!json || !json.data) return undefined;
  return (JSON.parse(Buffer.from(json.data).toString()) as { activity_id: string }).activity_id;
}
