import { proxyActivities, proxyLocalActivities, type ActivityOptions } from '@temporalio/workflow';
import type { SparcActivities } from '../../activities/sparc-activities';
import { LONG_ACTIVITY, STORE_STEP } from '../task';

/** Steps that call the model or the sandbox. The summary names each in the Temporal UI. */
export function slow(summary: string, options?: Pick<ActivityOptions, 'retry'>): SparcActivities {
  return proxyActivities<SparcActivities>({ ...LONG_ACTIVITY, ...options, summary });
}

/** Steps that only read and write the store. They wait out an outage. */
export const quick = proxyLocalActivities<SparcActivities>(STORE_STEP);
