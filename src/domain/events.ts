import type { Artifact, Message, Part, StoredPart } from './content';
import type { TaskLabels, TaskMetrics, TaskStatus } from './task';

/** Labels are merged into the task's; a stored event carries the merged set. */
export interface StatusChange {
  kind: 'status';
  status: TaskStatus;
  labels?: TaskLabels;
  metrics?: TaskMetrics;
}

/** Without `append` it replaces the artifact of that id. Appended text joins the text before it. */
export interface ArtifactChange<P = Part> {
  kind: 'artifact';
  artifact: Artifact<P>;
  append: boolean;
  lastChunk: boolean;
  /** The task no longer lists the artifact. A2A streams cannot say so, and carry the change. */
  withdraw?: boolean;
  /** Lets a Reset tell whether to take the change back. 0.1.0 stored none. */
  by?: Writer;
}

/** An activity of a workflow run, local or not. */
export interface Writer {
  runId: string;
  activityId: string;
}

/** Adds a message to the task's history. Streams skip it. */
export interface MessageAdded {
  kind: 'message';
  message: Message;
}

export type NewEvent = StatusChange | ArtifactChange<Part | StoredPart> | MessageAdded;

/** An entry of a task's log. Numbers start at 1 and have no gaps. */
export type TaskEvent = (StatusChange | ArtifactChange | MessageAdded) & {
  taskId: string;
  contextId: string;
  seq: number;
};
