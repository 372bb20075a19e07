import { Context } from '@temporalio/activity';

/** Temporal Cloud bills each heartbeat, and not a look at the workflow. */
const LONGEST_BEAT_MS = 4500;
const LOOK_INTERVAL_MS = 500;
/** How late a beat may be before Temporal takes the worker for dead. */
const SLACK_MS = 3500;
/** Under a timeout too short for that, two beats fit, with time to spare. */
const BEATS_A_SHORT_TIMEOUT = 2.4;
/** `PENDING_ACTIVITY_STATE_STARTED`, as against canceled, paused or scheduled again. */
const STARTED = 2;

/**
 * Runs an activity's long step, heartbeating from a timer. `signal` aborts when the task is
 * canceled or the worker stops; whatever `work` then throws is reported as a cancellation.
 */
export async function whileHeartbeating<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const activity = Context.current();
  const signal = activity.cancellationSignal;
  signal.throwIfAborted();
  const stop = keepBeating(activity);
  try {
    return await work(signal);
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    stop();
  }
}

/** A cancel reaches an activity only in the answer to a heartbeat, so one goes out as it is seen. */
function keepBeating(activity: Context): () => void {
  const { isLocal, heartbeatTimeoutMs } = activity.info;
  if (isLocal) return () => undefined;
  let stopped = false;
  let looking = false;
  // The details carry the count of earlier faults, which an empty heartbeat would erase.
  const beat = (): void => activity.heartbeat(activity.info.heartbeatDetails);
  const look = async (): Promise<void> => {
    if (looking || activity.cancellationSignal.aborted) return;
    looking = true;
    const isWanted = await isStillWanted(activity).catch(() => false);
    looking = false;
    if (!isWanted && !stopped) beat();
  };
  const beatMs = beatIntervalFor(heartbeatTimeoutMs || Infinity);
  const timers = [setInterval(beat, beatMs), setInterval(() => void look(), LOOK_INTERVAL_MS)];
  return () => {
    stopped = true;
    timers.forEach(clearInterval);
  };
}

function beatIntervalFor(timeoutMs: number): number {
  const latest = Math.max(timeoutMs - SLACK_MS, timeoutMs / BEATS_A_SHORT_TIMEOUT);
  return Math.min(LONGEST_BEAT_MS, latest);
}

async function isStillWanted({ client, info }: Context): Promise<boolean> {
  const { pendingActivities } = await client.workflowService.describeWorkflowExecution({
    namespace: info.namespace,
    execution: info.workflowExecution,
  });
  const own = pendingActivities.find(({ activityId }) => activityId === info.activityId);
  return Number(own?.state) === STARTED && own?.attempt === info.attempt;
}
