import { CHECK_WORKFLOW } from '../check-task';
import { SPARC_WORKFLOW } from './options';

/** These are started again after an upgrade. Every other workflow has to replay. */
export const REVISED_WORKFLOWS: string[] = [SPARC_WORKFLOW, CHECK_WORKFLOW];

/**
 * Raise this with any change to those that an earlier release's history could not replay.
 * Runs of a lower revision are then ended, and their tasks go on from what the store holds.
 */
export const SPARC_REVISION = 3;

type Memo = Record<string, unknown> | undefined;

/** The memo that a run of this type of workflow starts with. */
export function memoFor(workflowType: string): Memo {
  return REVISED_WORKFLOWS.includes(workflowType) ? { revision: SPARC_REVISION } : undefined;
}

/** 0.1.0 wrote no memo. */
export function revisionIn(memo: Memo): number {
  return typeof memo?.revision === 'number' ? memo.revision : 1;
}
