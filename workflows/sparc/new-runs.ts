import { makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import type { JsonObject } from '../../src/domain/json';
import type { SparcTaskOptions } from '../../src/domain/sparc/options';
import { revisionIn, SPARC_REVISION } from '../../src/domain/sparc/revision';
import type { TaskInput } from '../../src/domain/workflow-contract';
import type { SkillWorkflow } from '../task';
import type { Job } from './job';

// A task goes on in a new run when its history is long, and after an upgrade.

/** Short enough for another worker to replay in a moment. */
const LONG_HISTORY_EVENTS = 1500;

export function isHistoryLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONG_HISTORY_EVENTS;
}

/** Thrown where all is stored. It is no failure: the task goes on in a new run. */
export class HistoryIsLong extends Error {}

export function continueInNewRun(job: Job, progress: object): Promise<never> {
  const { taskId, contextId, caller, skill, options, resume } = job.task;
  const input: TaskInput<SparcTaskOptions> = {
    taskId,
    contextId,
    caller,
    skill,
    options,
    resume: {
      phase: job.phase,
      metrics: job.meter.metrics,
      read: [...new Set([...(resume?.read ?? []), ...job.messages.heededIds])],
      unread: [],
      progress: progress as JsonObject,
    },
  };
  return makeContinueAsNewFunc({ memo: workflowInfo().memo })(input);
}

/** A plain error fails only Temporal's attempt, so a run of another revision stays as it is for the reconciler. */
export function ofThisRevision<Options>(run: SkillWorkflow<Options>): SkillWorkflow<Options> {
  return (input) => {
    const revision = revisionIn(workflowInfo().memo);
    if (revision === SPARC_REVISION) return run(input);
    throw new Error(
      `This run is of revision ${revision}, and this worker runs revision ${SPARC_REVISION}. The newer release starts the task again from the store.`,
    );
  };
}
