import { LRUCache } from 'lru-cache';
import type { TaskStore } from '../domain/ports/task-store';
import type { ActivityAttempt, WorkerObserver } from '../domain/ports/telemetry';
import { hasEnded, type TaskRecord } from '../domain/task';
import { TemporalMetrics } from './temporal-metrics';
import type { Instruments } from './instruments';
import { inScope } from './scope';

const REMEMBERED_RUNS = 5000;

/** Runs each activity in its task's scope, and within its task's trace. */
export function observeWorker(tasks: TaskStore, { metrics, tracer }: Instruments): WorkerObserver {
  const temporal = new TemporalMetrics(metrics.registry);
  const parents = new LRUCache<string, { traceparent?: string }>({ max: REMEMBERED_RUNS });

  async function latestTaskOf(workflowId: string): Promise<TaskRecord | undefined> {
    let task = await tasks.record(workflowId);
    while (task?.successorId !== undefined) {
      const next = await tasks.record(task.successorId);
      if (next?.workflowId !== workflowId) break;
      task = next;
    }
    return task;
  }

  async function parentOf({ workflowId, runId }: ActivityAttempt): Promise<string | undefined> {
    const known = parents.get(runId);
    if (known) return known.traceparent;
    // An outage is for the activity itself to report.
    const task = await latestTaskOf(workflowId).catch(() => undefined);
    const traceparent = task && tracer?.parentWithin(task);
    // A run that finds its task ended may be a Reset that is about to open a successor.
    if (task && !hasEnded(task.status.state)) parents.set(runId, { traceparent });
    return traceparent;
  }

  return {
    async aroundStep(step, run) {
      const { workflowId, activity, attempt, isLocal } = step;
      const parent = tracer && (await parentOf(step));
      return inScope({ workflowId, taskId: workflowId, traceparent: parent }, () => {
        if (!tracer || !parent || isLocal) return run();
        const attributes = { 'sparc.workflow.id': workflowId, 'sparc.attempt': attempt };
        return tracer.span({ name: `activity ${activity}`, parent, attributes }, run);
      });
    },

    onTemporalMeasurement: (measurement) => temporal.record(measurement),
  };
}
