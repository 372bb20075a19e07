import { CompleteAsyncError, Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { ModelBusyError, PermanentError, UnavailableError } from '../src/domain/errors';
import { allowanceIn } from '../src/domain/fault-allowance';
import { readableCause } from '../src/domain/readable-cause';

type Activity = (...args: never[]) => unknown;

/** Makes each activity's errors tell Temporal whether and when to retry, in words fit for a caller. */
export function withReadableFailures<A extends object>(activities: A, onStart?: () => void): A {
  const entries = Object.entries(activities).map(([name, value]: [string, unknown]) => [
    name,
    typeof value === 'function' ? guard((value as Activity).bind(activities), onStart) : value,
  ]);
  return Object.fromEntries(entries) as A;
}

function guard(activity: Activity, onStart?: () => void): Activity {
  return async (...args) => {
    try {
      throwIfLostTooOften();
      onStart?.();
      return await activity(...args);
    } catch (error) {
      if (error instanceof CancelledFailure || error instanceof CompleteAsyncError) throw error;
      const { cancellationSignal, log } = Context.current();
      cancellationSignal.throwIfAborted();
      // History gets neither stack nor cause, so the log must keep those of a surprise.
      if (!isForeseen(error)) log.error('An activity threw an unexpected error', { error });
      const failure = toFailure(error);
      const { nonRetryable, nextRetryDelay } = countFailure(failure);
      throw Object.assign(failure, { nonRetryable, nextRetryDelay });
    }
  };
}

function isForeseen(error: unknown): boolean {
  const kinds = [PermanentError, ModelBusyError, UnavailableError, ApplicationFailure];
  return kinds.some((kind) => error instanceof kind);
}

export function toFailure(error: unknown): ApplicationFailure {
  const failure = ApplicationFailure.create({
    message: readableCause(error instanceof Error ? error.message : String(error)),
    type: error instanceof Error ? error.constructor.name : 'Error',
    nonRetryable: error instanceof PermanentError,
    ...(error instanceof ModelBusyError &&
      error.retryAfterMs && { nextRetryDelay: Math.ceil(error.retryAfterMs) }),
    ...(error instanceof ApplicationFailure && {
      type: error.type ?? undefined,
      nonRetryable: error.nonRetryable ?? false,
      details: error.details ?? undefined,
      nextRetryDelay: error.nextRetryDelay ?? undefined,
      category: error.category ?? undefined,
    }),
  });
  failure.stack = '';
  return failure;
}

/** Passed from attempt to attempt as the activity's heartbeat details. */
interface Tally {
  faults: number;
  /** The last attempt whose worker lived to report its failure. */
  reported: number;
}

/** A step that takes its worker down must not do so for ever. */
const MOST_LOST_IN_A_ROW = 25;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 30_000;

/** Temporal sends no policy with a first attempt that it starts eagerly, so that one is free. */
function allowance(): number | undefined {
  return allowanceIn(Context.current().info.retryPolicy?.nonRetryableErrorTypes);
}

/** A local activity has no heartbeat, so all its earlier attempts count. */
function tallySoFar(): Tally {
  const { info } = Context.current();
  const { isLocal, attempt } = info;
  if (isLocal) return { faults: attempt - 1, reported: attempt - 1 };
  const { faults = 0, reported = 0 } = (info.heartbeatDetails ?? {}) as Partial<Tally>;
  return { faults, reported };
}

function throwIfLostTooOften(): void {
  if (allowance() === undefined) return;
  const { attempt, activityType } = Context.current().info;
  const lost = attempt - 1 - tallySoFar().reported;
  if (lost < MOST_LOST_IN_A_ROW) return;
  throw ApplicationFailure.nonRetryable(
    `The step ${activityType} lost its worker ${lost} times in a row. Look for a crash or a lack of memory in the workers' logs.`,
    'WorkerLost',
  );
}

/** Whether and when to repeat a failed attempt, under a policy with an allowance of faults. */
function countFailure(
  failure: ApplicationFailure,
): Pick<ApplicationFailure, 'nonRetryable' | 'nextRetryDelay'> {
  const allowed = allowance();
  if (allowed === undefined || failure.nonRetryable) return failure;
  const activity = Context.current();
  const { isLocal, attempt } = activity.info;
  const isOutage = failure.type === UnavailableError.name;
  const faults = tallySoFar().faults + (isOutage ? 0 : 1);
  if (!isLocal) activity.heartbeat({ faults, reported: attempt } satisfies Tally);
  if (isOutage) return failure;
  const backoff = Math.min(FIRST_DELAY_MS * 2 ** (faults - 1), LONGEST_DELAY_MS);
  return {
    nonRetryable: faults >= allowed,
    nextRetryDelay: failure.nextRetryDelay ?? (isLocal ? undefined : backoff),
  };
}
