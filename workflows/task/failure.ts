import { ActivityFailure, ChildWorkflowFailure, TimeoutFailure } from '@temporalio/workflow';
import { shortCause } from '../../src/domain/readable-cause';

/** Thrown by a skill that declines its task. The message tells the caller why. */
export class TaskRejected extends Error {
  override readonly name = 'TaskRejected';
}

const MAX_DEPTH = 10;

/** Why something failed, in one line, without Temporal's wrappers such as "Activity task failed". */
export function causeOf(error: unknown): string {
  const reasons: string[] = [];
  let step = 'A step';
  let link = error;
  for (let depth = 0; link !== undefined && link !== null && depth < MAX_DEPTH; depth++) {
    if (link instanceof ActivityFailure) step = `The step ${link.activityType}`;
    else if (link instanceof ChildWorkflowFailure) step = `The workflow ${link.workflowType}`;
    else {
      const reason = link instanceof TimeoutFailure ? timeoutOf(step, link) : messageOf(link);
      if (!reasons.some((earlier) => earlier.includes(reason))) reasons.push(reason);
    }
    link = link instanceof Error ? link.cause : undefined;
  }
  return shortCause(reasons.join(': ')) || `${step} failed and gave no reason.`;
}

function timeoutOf(step: string, failure: TimeoutFailure): string {
  return failure.timeoutType === 'HEARTBEAT'
    ? `${step} timed out because its worker stopped answering`
    : `${step} timed out`;
}

function messageOf(error: unknown): string {
  const { message } = error as { message?: unknown };
  return typeof message === 'string' ? message : String(error);
}
