import type { TaskState } from '../domain/task';

/** The result of `keyOf`: fit to compare and index, but not to show. */
type Key = string;
/** JSON text, whose escapes carry the NULs and lone surrogates that a text column would lose. */
type Document = string;
type Flag = 0 | 1;

export interface TaskRow {
  id: string;
  caller: Key;
  context: Key;
  dedupe_key: Key | null;
  workflow_id: string;
  /** Counts the successors that Resets of the workflow have opened. */
  generation: number;
  successor_id: string | null;
  seq: number;
  live: Flag;
  state: TaskState;
  status_at: number;
  agent_type: Key | null;
  phase: Key | null;
  /** What never changes. */
  origin: Document;
  /** Status, labels and metrics. */
  standing: Document;
}

export interface Tables {
  migrations: { version: number };
  tasks: TaskRow;
  /** `size` includes the blobs that the event names. */
  events: { task_id: string; seq: number; artifact: Key | null; size: number; body: Document };
  appends: { task_id: string; key: Key };
  messages: { task_id: string; seq: number; message_id: Key; body: Document };
  /** An artifact's content is its events from `from_seq` on. */
  artifacts: {
    task_id: string;
    artifact: Key;
    first_seq: number;
    from_seq: number;
    finished: Flag;
    name: Document;
    hash: string | null;
  };
  /** `number` orders a task's runs, and each began after event `after_seq`. Both are 0 from 0.1.0. */
  runs: { workflow_id: string; run_id: Key; task_id: string; number: number; after_seq: number };
  blobs: { caller: Key; hash: string; size: number; stored_at: number; content: Buffer };
  /** Content that a workflow has stored or looked at. `task_id` is the workflow's first task. */
  holds: { task_id: string; caller: Key; hash: string };
  replies: { task_id: Key; key: Key; body: Document };
  /** The order in which a task stored its transcript's entries, which are blobs. */
  transcripts: { task_id: string; seq: number; hash: string };
  memory: {
    owner: Key;
    namespace: Key;
    key: Key;
    /** The start of `sort_key`, short enough for an index. */
    sort_head: Buffer;
    sort_key: Buffer;
    source: 'caller' | 'agent';
    expires_at: number | null;
    body: Document;
  };
  /** One row. It makes the keys that seal webhooks this database's own. */
  webhook_salt: { salt: string };
  webhooks: {
    task_id: string;
    id: Key;
    caller: Key;
    created_at: number;
    delivered_seq: number;
    /** Delivered up to its task's terminal event, so no sweep looks at it again. */
    done: Flag;
    body: Document;
  };
}
