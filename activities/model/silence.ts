import { randomUUID } from 'node:crypto';
import type { ModelCall } from '../../src/domain/ports/model';
import type { TaskStore } from '../../src/domain/ports/task-store';
import type { TaskFiles } from '../task/task-files';

/** Seconds of silence at which the caller is told; after the last, each minute. */
const NOTICES = [8, 30];

/**
 * Runs a model call, and tells the task's caller while no text comes. A notice that cannot be stored
 * does not cost the call.
 */
export async function announcingSilence<T>(
  tasks: Pick<TaskStore, 'append'>,
  { task, activityKey }: Pick<TaskFiles, 'task' | 'activityKey'>,
  call: ModelCall,
  work: (call: ModelCall) => Promise<T>,
): Promise<T> {
  let silentSeconds = 0;
  let writing: Promise<unknown> = Promise.resolve();

  function announce(): Promise<unknown> {
    const text = `Waiting for the model: no text for ${silentSeconds} s.`;
    const message = {
      messageId: randomUUID(),
      role: 'agent' as const,
      parts: [{ kind: 'text' as const, text }],
      taskId: task.id,
      contextId: task.contextId,
    };
    const status = { state: 'working' as const, message, timestamp: new Date().toISOString() };
    const condition = { noReplyUnder: activityKey, notWaiting: true };
    return tasks.append(task.id, message.messageId, [{ kind: 'status', status }], condition);
  }

  const timer = setInterval(() => {
    silentSeconds += 1;
    if (!NOTICES.includes(silentSeconds) && silentSeconds % 60 !== 0) return;
    writing = announce().catch(() => undefined);
  }, 1000);
  const onText = (text: string): void => {
    silentSeconds = 0;
    call.onText?.(text);
  };
  try {
    return await work({ ...call, onText });
  } finally {
    clearInterval(timer);
    await writing;
  }
}
