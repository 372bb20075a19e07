import type { Json, JsonObject } from '../../src/domain/json';
import type { TaskLabels, TaskMetrics } from '../../src/domain/task';
import type { ReceivedMessage, TaskInput } from '../../src/domain/workflow-contract';

/** `hash` names content that an activity put in the blob store, as text unless `as` says otherwise. */
export type ArtifactContent =
  | { text: string }
  | { data: Json }
  | { bytes: string }
  | { url: string }
  | { hash: string; as?: 'text' | 'data' | 'file' };

export type NewArtifact = ArtifactContent & {
  name: string;
  description?: string;
  filename?: string;
  mediaType?: string;
  metadata?: JsonObject;
  /** Adds to the artifact of this name instead of replacing it. */
  append?: boolean;
  /** Default true. */
  lastChunk?: boolean;
};

/** What a skill's workflow can do with its task. Every write is stored before it resolves. */
export interface TaskContext<Options = JsonObject> extends TaskInput<Options> {
  /** The message that began the task. */
  readonly request: ReceivedMessage;

  /** Says what the task is doing. Labels are merged into the earlier ones. */
  status(text: string, labels?: TaskLabels): Promise<void>;

  /** Publishes an artifact. */
  artifact(artifact: NewArtifact): Promise<void>;

  /** Waits in `input-required`, at no cost, for the first message that arrives after the question. */
  ask(question: string, labels?: TaskLabels): Promise<ReceivedMessage>;

  /** Like `ask`, but gives up, with no message, once `interrupted` holds. */
  askUntil(
    question: string,
    interrupted: () => boolean,
    labels?: TaskLabels,
  ): Promise<ReceivedMessage | undefined>;

  /** Messages sent while the task was working, each returned once. */
  takeMessages(): Promise<ReceivedMessage[]>;

  /** Sets labels and metrics to be stored with the next status, the last one included. */
  note(update: { labels?: TaskLabels; metrics?: TaskMetrics }): void;
}

/**
 * A skill's work. Returning completes the task, with the returned text as its last message.
 * Throwing fails it with the error's message, and throwing `TaskRejected` rejects it.
 */
export type SkillBody<Options = JsonObject> = (
  task: TaskContext<Options>,
) => Promise<string | undefined>;
