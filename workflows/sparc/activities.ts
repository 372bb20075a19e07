import { proxyActivities, proxyLocalActivities, type ActivityOptions } from '@temporalio/workflow';
import type { SparcActivities } from '../../activities/sparc-activities';
import { LONG_ACTIVITY, STORE_STEP, type TaskContext } from '../task';

// Each workflow has its own copy of this module.
let queue: TaskContext['queue'] | undefined;

/** From now on, what the task has queued is stored before a slow step starts. */
export function flushBeforeSlowSteps(task: Pick<TaskContext, 'queue'>): void {
  queue = task.queue;
}

/** Steps that call the model or the sandbox. The summary names each in the Temporal UI. */
export function slow(summary: string, options?: Pick<ActivityOptions, 'retry'>): SparcActivities {
  const steps = proxyActivities({ ...LONG_ACTIVITY, ...options, summary });
  return new Proxy({} as SparcActivities, {
    get:
      (_, name: string) =>
      async (...args: unknown[]): Promise<unknown> => {
        await queue?.flush();
        return steps[name]?.(...args);
      },
  });
}

/** Steps that only read and write the store. They wait out an outage. */
export const quick = proxyLocalActivities<SparcActivities>(STORE_STEP);
