import type { RetryPolicy } from '@temporalio/common';
import {
  ActivityCancellationType,
  type ActivityOptions,
  type LocalActivityOptions,
} from '@temporalio/workflow';
import { allowanceName } from '../../src/domain/fault-allowance';

const FAULTS = 12;

/** Gives up after so many faults of the step itself. Outages and lost workers are waited out. */
export function untilFaults(faults: number): RetryPolicy {
  return {
    initialInterval: '250ms',
    backoffCoefficient: 1.2,
    maximumInterval: '10 seconds',
    nonRetryableErrorTypes: [allowanceName(faults)],
  };
}

/**
 * For an activity that runs inside `whileHeartbeating`. A dead worker is noticed within six
 * seconds, and a canceled task ends only once the activity has really stopped.
 */
export const LONG_ACTIVITY = {
  startToCloseTimeout: '1 hour',
  heartbeatTimeout: '6 seconds',
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  retry: untilFaults(FAULTS),
} as const satisfies ActivityOptions;

/** Model calls are most of a task's time, and so of its heartbeats. This allows one in 4.5 s. */
export const MODEL_ACTIVITY = {
  ...LONG_ACTIVITY,
  heartbeatTimeout: '8 seconds',
} as const satisfies ActivityOptions;

/**
 * For a local activity that only reads and writes the store. Waiting for one adds to the history,
 * so in an outage the pauses become timers, each about a fifth of the time waited so far.
 */
export const STORE_STEP = {
  startToCloseTimeout: '30 seconds',
  localRetryThreshold: '2 seconds',
  retry: { ...untilFaults(FAULTS), initialInterval: '50ms', maximumInterval: '2 minutes' },
} as const satisfies LocalActivityOptions;
