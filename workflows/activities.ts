import {
  type ActivityOptions,
  proxyActivities,
  proxyLocalActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { DeclaredAt } from '../activities/queues';
import type { SparcActivities } from '../activities/sparc-activities';
import { workQueueOf } from '../src/domain/work-queues';
import { LONG_ACTIVITY, MODEL_ACTIVITY, STORE_STEP } from './task/activity-options';

// The activities, by where each is declared to run. A summary names one call in the Temporal UI.

type Retry = Pick<ActivityOptions, 'retry'>;

export function modelQueue(summary: string, retry?: Retry): DeclaredAt<'model', SparcActivities> {
  const taskQueue = workQueueOf(workflowInfo().taskQueue, 'model');
  return proxyActivities<SparcActivities>({ ...MODEL_ACTIVITY, ...retry, summary, taskQueue });
}

export function sandboxQueue(
  summary: string,
  retry?: Retry,
): DeclaredAt<'sandbox', SparcActivities> {
  const taskQueue = workQueueOf(workflowInfo().taskQueue, 'sandbox');
  return proxyActivities<SparcActivities>({ ...LONG_ACTIVITY, ...retry, summary, taskQueue });
}

export function mainQueue(summary: string): DeclaredAt<'main', SparcActivities> {
  return proxyActivities<SparcActivities>({ ...LONG_ACTIVITY, summary });
}

/** These only read and write the store, and wait out an outage. */
export const quick: DeclaredAt<'quick', SparcActivities> =
  proxyLocalActivities<SparcActivities>(STORE_STEP);
