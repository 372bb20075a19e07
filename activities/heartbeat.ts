import { Context } from '@temporalio/activity';

// Cancellation reaches an activity only in the answer to a heartbeat.
const HEARTBEAT_INTERVAL_MS = 200;

/**
 * Runs an activity's long step, heartbeating from a timer. `signal` aborts when the task is
 * canceled or the worker stops; whatever `work` then throws is reported as a cancellation.
 */
export async function whileHeartbeating<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const activity = Context.current();
  const signal = activity.cancellationSignal;
  signal.throwIfAborted();
  // The details carry the count of earlier faults, which an empty heartbeat would erase.
  const beat = (): void => activity.heartbeat(activity.info.heartbeatDetails);
  const timer = setInterval(beat, HEARTBEAT_INTERVAL_MS);
  try {
    return await work(signal);
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    clearInterval(timer);
  }
}
