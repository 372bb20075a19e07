import type { TaskEvent } from '../domain/events';
import { isSettled, type Task } from '../domain/task';
import type { Dialect } from './dialect';
import { LEGACY_WIRE } from './wire/legacy';
import { PROTO_WIRE } from './wire/proto';
import { showTask } from './wire/shown-task';

export interface WebhookPayload {
  contentType: string;
  body: string;
}

/**
 * What a webhook is sent for an event, if anything: in 1.0 the event as a stream carries it, in 0.3
 * the whole Task at each change of status.
 */
export async function webhookPayload(
  dialect: Dialect,
  event: TaskEvent,
  loadTask: () => Promise<Task>,
): Promise<WebhookPayload | undefined> {
  if (event.kind === 'message') return undefined;
  if (dialect === '1.0') {
    const update =
      event.kind === 'status' ? { ...event, final: isSettled(event.status.state) } : event;
    return { contentType: 'application/a2a+json', body: JSON.stringify(PROTO_WIRE.update(update)) };
  }
  if (event.kind !== 'status') return undefined;
  // The task may have moved on, and a late delivery must still tell of each state in its turn.
  const task = await loadTask();
  const then = { ...task, status: event.status, labels: event.labels ?? task.labels };
  return {
    contentType: 'application/json',
    body: JSON.stringify(LEGACY_WIRE.task(showTask(then))),
  };
}
