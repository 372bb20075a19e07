export interface PushConfig {
  id: string;
  taskId: string;
  caller: string;
  url: string;
  token?: string;
  authentication?: { schemes: string[]; credentials?: string };
  /** Payloads are sent in the dialect that registered the webhook. */
  dialect: '1.0' | '0.3';
}

export interface PushCursor extends PushConfig {
  /** The last event delivered. */
  deliveredSeq: number;
}

export interface PushStore {
  /**
   * Creates a webhook that gets the events after `afterSeq`, or updates one and keeps its place.
   * False, with nothing stored, if the task has `most` others.
   */
  put(config: PushConfig, afterSeq: number, most?: number): Promise<boolean>;
  get(caller: string, taskId: string, id: string): Promise<PushCursor | undefined>;
  list(caller: string, taskId: string): Promise<PushConfig[]>;
  delete(caller: string, taskId: string, id: string): Promise<boolean>;
  /** Moves a webhook's place forward, never back. */
  advance(taskId: string, id: string, seq: number): Promise<void>;
  /** Webhooks behind their task's log, of one task or of all. */
  behind(taskId?: string): Promise<Pick<PushConfig, 'caller' | 'taskId' | 'id'>[]>;
}
