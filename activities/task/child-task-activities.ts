import { ApplicationFailure } from '@temporalio/common';
import { type ChildPlan, LIMIT_FAILURE, type TaskSummary } from '../../src/domain/child-task';
import { textOf } from '../../src/domain/content';
import { PermanentError } from '../../src/domain/errors';
import { asMarkdownText } from '../../src/domain/operator-view';
import { hasEnded, isSettled, type TaskRecord } from '../../src/domain/task';
import type { TaskInput } from '../../src/domain/workflow-contract';
import type { TaskDependencies } from './task-activities';
import { currentTask } from './current-run';
import { eventOf } from './task-events';

export interface StoredChild {
  input: TaskInput;
  workflowType: string;
  agentType?: string;
  /** For the Temporal UI. */
  summary: string;
  /** False when the caller had sent the same message before, so the task is not this one's child. */
  isOwn: boolean;
  /** True for a parent that is behind the store, as after a restore. */
  hasEnded?: boolean;
}

/** `settled` also holds for a task that waits for input. */
export type Milestone = 'ended' | 'settled';

export interface ChildTaskActivities {
  storeChildTask(plan: ChildPlan | { hash: string }): Promise<StoredChild>;
  cancelUnstartedTask(id: string): Promise<void>;
  /** Undefined while the task has not got that far. */
  summarizeTask(id: string, milestone: Milestone): Promise<TaskSummary | undefined>;
  /** Fails until the task has got that far. Temporal's retries hold no slot and add no history. */
  waitForTask(id: string, milestone: Milestone): Promise<TaskSummary>;
}

// Temporal allows a summary 400 bytes, its encoding included.
const SUMMARY_BYTES = 300;
const TEXT_KEPT = 2_000;
const HEADER_ONLY = { includeArtifacts: false, historyLength: 0 };

function summaryOf({ id, contextId, status, labels, metrics }: TaskRecord): TaskSummary {
  const { durationMs = 0, modelCalls = 0, inputTokens = 0, outputTokens = 0 } = metrics ?? {};
  const text = status.message ? textOf(status.message) : '';
  return {
    taskId: id,
    contextId,
    state: status.state,
    text: text.slice(0, TEXT_KEPT).replace(/\p{Cs}$/u, ''),
    verdict: typeof labels.verdict === 'string' ? labels.verdict : undefined,
    usage: { durationMs, modelCalls, inputTokens, outputTokens, costUsd: metrics?.costUsd },
  };
}

export function createChildTaskActivities({ store }: TaskDependencies): ChildTaskActivities {
  const { tasks, blobs } = store;

  const ownTask = (): Promise<TaskRecord> => currentTask(tasks);

  async function taskOfCaller(id: string): Promise<TaskRecord> {
    const task = await tasks.get((await ownTask()).caller, id, HEADER_ONLY);
    if (!task) throw new PermanentError(`Task not found: ${id}`);
    return task;
  }

  async function requireRoom(caller: string, { task, maxLiveTasks }: ChildPlan): Promise<void> {
    if (maxLiveTasks === undefined || (await tasks.countLive(caller)) < maxLiveTasks) return;
    // An earlier attempt may have taken the last place.
    if (await tasks.get(caller, task.id, HEADER_ONLY)) return;
    if (task.dedupeKey && (await tasks.hasDedupeKey(caller, task.dedupeKey))) return;
    throw ApplicationFailure.nonRetryable(
      `Limit reached (SPARC_MAX_LIVE_TASKS): a caller may have ${maxLiveTasks} live tasks. Wait for one to end, or cancel one.`,
      LIMIT_FAILURE,
    );
  }

  async function summarizeTask(id: string, milestone: Milestone): Promise<TaskSummary | undefined> {
    const task = await taskOfCaller(id);
    const reached = milestone === 'ended' ? hasEnded : isSettled;
    return reached(task.status.state) ? summaryOf(task) : undefined;
  }

  return {
    async storeChildTask(given) {
      const { id: parent, caller } = await ownTask();
      const plan =
        'hash' in given
          ? (JSON.parse(await blobs.readText(caller, given.hash)) as ChildPlan)
          : given;
      await requireRoom(caller, plan);
      const { id, contextId, message, labels } = plan.task;
      const { task } = await tasks.create({
        ...plan.task,
        caller,
        labels: { ...labels, parent },
        message: { ...message, taskId: id, contextId },
      });
      const { skill, options, workflowType } = task;
      return {
        input: { taskId: task.id, contextId: task.contextId, caller, skill, options },
        workflowType,
        agentType: task.labels.agentType,
        summary: asMarkdownText(textOf(message), SUMMARY_BYTES),
        isOwn: task.id === id,
        hasEnded: hasEnded(task.status.state),
      };
    },

    async cancelUnstartedTask(id) {
      const task = await taskOfCaller(id);
      const key = 'parent:cancel';
      const text = 'The task was canceled.';
      const event = eventOf(task, key, { kind: 'status', name: 'end', state: 'canceled', text });
      await tasks.append(id, key, [event]);
    },

    summarizeTask,

    async waitForTask(id, milestone) {
      const summary = await summarizeTask(id, milestone);
      if (summary) return summary;
      throw ApplicationFailure.create({
        message: `Task ${id} is still at work.`,
        type: 'StillWaiting',
        category: 'BENIGN',
      });
    },
  };
}
