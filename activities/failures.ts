import { CompleteAsyncError, Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { ModelBusyError, PermanentError, UnavailableError } from '../src/domain/errors';
import { readableCause } from '../src/domain/readable-cause';
import { countFailure, throwIfLostTooOften } from './fault-count';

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
