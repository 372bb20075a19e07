import { ApplicationFailure } from '@temporalio/common';
import { UNSUITABLE_FAILURE } from '../../src/domain/batch/results';

/** The operation does not apply to this item. */
export function unsuitable(message: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, UNSUITABLE_FAILURE);
}
