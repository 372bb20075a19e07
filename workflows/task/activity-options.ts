import { ActivityCancellationType, type ActivityOptions } from '@temporalio/workflow';

/**
 * For an activity that runs inside `whileHeartbeating`. A dead worker is noticed within five
 * seconds, and a canceled task ends only once the activity has really stopped.
 */
export const LONG_ACTIVITY = {
  startToCloseTimeout: '1 hour',
  heartbeatTimeout: '5 seconds',
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  retry: { initialInterval: '250ms', maximumInterval: '30 seconds', maximumAttempts: 12 },
} as const satisfies ActivityOptions;
