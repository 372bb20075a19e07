import type { Message, ArtifactHashes } from '../content';
import type { NewEvent, TaskEvent } from '../events';
import type { JsonObject } from '../json';
import type { Task, TaskLabels, TaskRecord, TaskState } from '../task';

export interface NewTask {
  id: string;
  contextId: string;
  caller: string;
  skill: string;
  workflowType: string;
  options: JsonObject;
  labels: TaskLabels;
  message: Message;
  predecessorId?: string;
  /** The tasks that it will read. If one has been removed, it is not created: `TasksRemovedError`. */
  needs?: string[];
  /** A caller's second task with this key is not created: the first is returned. */
  dedupeKey?: string;
  traceparent?: string;
}

export interface TaskView {
  /** The latest messages to include; all when absent. */
  historyLength?: number;
  /** Default true. */
  includeArtifacts?: boolean;
}

export interface TaskQuery extends TaskView {
  limit: number;
  pageToken?: string;
  state?: TaskState;
  contextId?: string;
  agentType?: string;
  phase?: string;
  statusSince?: string;
}

export interface TaskPage {
  /** Latest status first. */
  tasks: Task[];
  total: number;
  nextPageToken?: string;
}

export class InvalidPageTokenError extends Error {
  override readonly name = 'InvalidPageTokenError';
}

export interface WorkflowRun {
  workflowId: string;
  runId: string;
}

/** What a writer believes of the task. All that it gives must hold. */
export interface AppendCondition {
  /** The number of its last event. */
  seq?: number;
  runCount?: number;
  /** The task has been given to no run since this one. */
  latestRun?: string;
  noReplyUnder?: string;
  /** The artifact is not one that was written anew after event `seq`, and finished. */
  notFinishedSince?: { artifactId: string; seq: number };
  /** The task is not waiting for input. */
  notWaiting?: boolean;
  /** Of the task's keys that start with this, none sorts after the append's own. Short ASCII only. */
  lastKeyUnder?: string;
}

/** The runs whose history a reset run shares, in order, each with the activities that ended there. */
export type ResetPoint = { runId: string; ended: Set<string> }[];

/** What a run can say of the runs before it. */
export interface RunOrigin {
  /** Asked only when a further run of a workflow first calls. Undefined if no Reset made the run. */
  findResetPoint?: () => Promise<ResetPoint | undefined>;
  /** Of the artifacts that 0.1.0 stored, a successor starts with these. Default: all. */
  carry?: string[];
}

/** `outdated`: the condition no longer held, and nothing was written. */
export type AppendResult = 'written' | 'duplicate' | 'ended' | 'outdated';

export interface TaskStore {
  /** Stores a `submitted` task with its message, and its predecessor's webhooks. */
  create(task: NewTask): Promise<{ task: Task; created: boolean }>;
  /** Another caller's task is not found. */
  get(caller: string, id: string, view?: TaskView): Promise<Task | undefined>;
  list(caller: string, query: TaskQuery): Promise<TaskPage>;
  countLive(caller: string): Promise<number>;
  /** Whether `create` would find a task of this caller's under the key. */
  hasDedupeKey(caller: string, dedupeKey: string): Promise<boolean>;
  /** Whatever its caller: for the orchestrator, never for a request. */
  record(id: string): Promise<TaskRecord | undefined>;
  /** Live tasks of all callers in id order, for the reconciler. */
  listLive(afterId: string | undefined, limit: number): Promise<TaskRecord[]>;
  /** The message of that id in the task's history; without an id, the one that began the task. */
  message(taskId: string, messageId?: string): Promise<Message | undefined>;
  /** The task's history without the message that began it. */
  laterMessages(taskId: string): Promise<Message[]>;
  /** The names of a task's artifacts, drafts included. */
  artifactNames(taskId: string): Promise<string[]>;
  /** The names and hashes of a task's finished one-part artifacts of up to 128 MiB. */
  artifactHashes(caller: string, taskId: string): Promise<ArtifactHashes>;

  /**
   * Adds events atomically, once for each key. An ended task takes none.
   * The message of an `input-required` or terminal status joins the history.
   */
  append(
    taskId: string,
    key: string,
    events: NewEvent[],
    condition?: AppendCondition,
  ): Promise<AppendResult>;
  /** Changes a task's labels with no event, even after its end. */
  relabel(taskId: string, change: (labels: TaskLabels) => TaskLabels): Promise<void>;
  /** Up to `limit` events, fewer when they are large. */
  eventsAfter(taskId: string, seq: number, limit: number): Promise<TaskEvent[]>;

  /**
   * The task that a run writes to. A new run of a workflow whose task ended under another run is a
   * Reset: it gets a successor with the first message and the artifacts of the reset point.
   * A live task's artifacts go back to that point.
   */
  taskOfRun(run: WorkflowRun, origin?: RunOrigin): Promise<TaskRecord | undefined>;
  /** How many runs `taskOfRun` has given this task to. */
  countRuns(taskId: string): Promise<number>;
}

export interface TaskFeed {
  /**
   * Every event after `seq`, in order, then each new one. It ends after the terminal event or on
   * abort. A consumer that stalls holds a bounded buffer and catches up from the log.
   */
  follow(taskId: string, seq: number, signal: AbortSignal): AsyncIterable<TaskEvent>;
  /** Hints that a task has new events. Returns the function that stops listening. */
  onChange(listener: (taskId: string) => void): () => void;
}
