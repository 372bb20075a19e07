import { randomUUID } from 'node:crypto';
import type { StatusChange } from '../../domain/events';
import type { TaskRecord } from '../../domain/task';

/** The last event of a task whose workflow cannot write its own. */
export function closingStatus(
  { id, contextId }: TaskRecord,
  state: 'canceled' | 'failed',
  text: string,
): StatusChange {
  return {
    kind: 'status',
    status: {
      state,
      timestamp: new Date().toISOString(),
      message: {
        messageId: randomUUID(),
        role: 'agent',
        parts: [{ kind: 'text', text }],
        taskId: id,
        contextId,
      },
    },
  };
}
