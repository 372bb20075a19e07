import type { JsonObject } from './json';
import type { NewTask } from './ports/task-store';
import type { TaskRecord, TaskState, Usage } from './task';

/** A task that a skill starts for its own caller. */
export interface NewChild {
  /** The exported name of a workflow made with `defineSkill`. */
  workflowType: string;
  /** The child's request. */
  text: string;
  options?: JsonObject;
  /** Default: the workflow's name. */
  skill?: string;
  /** Default: a context of its own. */
  contextId?: string;
}

/** A task that the API has checked but not stored. It waits as JSON in the blob store. */
export interface ChildPlan {
  task: Omit<NewTask, 'caller'>;
  maxLiveTasks?: number;
}

/** How a task stood when the wait for it was over. */
export interface TaskSummary {
  taskId: string;
  contextId: string;
  state: TaskState;
  /** The start of its last message. */
  text: string;
  verdict?: string;
  usage: Usage;
}

/** The type of the failure that refuses a child because its caller has too many live tasks. */
export const LIMIT_FAILURE = 'LimitReached';

/** The task whose workflow starts this one's. */
export function parentOf({ labels }: Pick<TaskRecord, 'labels'>): string | undefined {
  return typeof labels.parent === 'string' ? labels.parent : undefined;
}
