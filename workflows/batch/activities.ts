import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { BatchActivities } from '../../activities/batch';
import type { SparcActivities } from '../../activities/sparc-activities';
import { LONG_ACTIVITY, STORE_STEP } from '../task';

export type SlowActivities = BatchActivities & SparcActivities;

/** Steps that call the model or the sandbox. The summary names each in the Temporal UI. */
export function slow(summary: string): SlowActivities {
  return proxyActivities<SlowActivities>({ ...LONG_ACTIVITY, summary });
}

/** Steps that only read and write the store. They wait out an outage. */
export const quick = proxyLocalActivities<BatchActivities>(STORE_STEP);
