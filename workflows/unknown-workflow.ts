import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import { defineSkill, type TaskInput, type TaskOutcome } from './task';

/**
 * Temporal runs the bundle's default export for a type that it does not export. Without one, it
 * would retry for ever, and the task would stay `submitted` with no word why.
 */
export function unknownWorkflow(input?: TaskInput): Promise<TaskOutcome> {
  const { workflowType, workflowId } = workflowInfo();
  const failure = ApplicationFailure.nonRetryable(
    `the worker has no workflow named ${workflowType}. Export it from the worker's workflowsPath.`,
  );
  if (input?.taskId !== workflowId) throw failure;
  return defineSkill(() => Promise.reject(failure))(input);
}
