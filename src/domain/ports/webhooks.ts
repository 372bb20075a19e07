import type { TaskEvent } from '../events';
import type { Task } from '../task';
import type { PushConfig } from './push-store';

export interface WebhookPayload {
  contentType: string;
  body: string;
}

/** Undefined for an event that the dialect does not send. `loadTask` gives the task as it is now. */
export type WebhookPayloadOf = (
  dialect: PushConfig['dialect'],
  event: TaskEvent,
  loadTask: () => Promise<Task>,
) => Promise<WebhookPayload | undefined>;

export type WebhookCredentials = Pick<PushConfig, 'token' | 'authentication'>;

/** A `reason` holds no credential and no part of the URL, so it may be logged. */
export type PostResult =
  | { outcome: 'delivered' }
  /** The receiver is up, and will never take this body. */
  | { outcome: 'refused'; reason: string }
  | { outcome: 'failed'; reason: string; retryAfterMs?: number };

export interface WebhookSender {
  /** Throws a `PermanentError` that says why such a webhook could never be called. */
  check(url: string, credentials?: WebhookCredentials): Promise<void>;
  /** One attempt to send event `seq`. Throws only on abort. */
  post(
    config: PushConfig,
    payload: WebhookPayload,
    seq: number,
    signal?: AbortSignal,
  ): Promise<PostResult>;
  close(): void;
}

/** All that Temporal learns of a webhook. Its URL and credentials stay in the store. */
export type WebhookRef = Pick<PushConfig, 'caller' | 'taskId' | 'id'>;

export interface WebhookRetry {
  /** Doubles after each failure in a row. */
  firstDelayMs: number;
  maxDelayMs: number;
  /** Once the delays for one event add up to this, the events that wait are dropped. */
  giveUpAfterMs: number;
}

export interface WebhookDelivery {
  webhook: WebhookRef;
  retry: WebhookRetry;
  /** Carried from run to run while one event keeps failing. */
  outage?: { failures: number; waitedMs: number };
}

export const WEBHOOK_WORKFLOW = 'deliverWebhook';

/** Webhook activities have their own queue, so that slow receivers take no slot from a task. */
export function webhookQueueOf(taskQueue: string): string {
  return `${taskQueue}-webhooks`;
}
