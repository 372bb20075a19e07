import type { TaskEvent } from '../domain/events';
import type { WebhookPayload } from '../domain/ports/webhooks';
import { isSettled, type Task } from '../domain/task';
import type { Dialect } from './dialect';
import { WIRE_0_3 } from './wire/v03';
import { WIRE_1_0 } from './wire/v10';
import { showTask } from './wire/shown-task';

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
    return { contentType: 'application/a2a+json', body: JSON.stringify(WIRE_1_0.update(update)) };
  }
  if (event.kind !== 'status') return undefined;
  // The task may have moved on, and a late delivery must still tell of each state in its turn.
  const task = await loadTask();
  const then = { ...task, status: event.status, labels: event.labels ?? task.labels };
  return {
    contentType: 'application/json',
    body: JSON.stringify(WIRE_0_3.task(showTask(then))),
  };
}
