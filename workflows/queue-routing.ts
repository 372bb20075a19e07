import { workflowInfo, type WorkflowInterceptorsFactory } from '@temporalio/workflow';
import { workKindOf, workQueueOf } from '../src/domain/work-queues';

/** Sends model calls and sandbox runs to their own queues, from whichever workflow. */
export const interceptors: WorkflowInterceptorsFactory = () => ({
  outbound: [
    {
      scheduleActivity(input, next) {
        const kind = workKindOf(input.activityType);
        if (!kind || input.options.taskQueue) return next(input);
        const taskQueue = workQueueOf(workflowInfo().taskQueue, kind);
        return next({ ...input, options: { ...input.options, taskQueue } });
      },
    },
  ],
});
