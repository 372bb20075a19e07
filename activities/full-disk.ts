import { UnavailableError } from '../src/domain/errors';
import type { Store } from '../src/domain/ports/store';
import { TaskFiles } from './task/task-files';

type Activity = (...args: unknown[]) => unknown;

const WAITING =
  "The worker's disk is full. The task goes on once there is room in SPARC_CACHE_DIR and TMPDIR.";

/** Makes a full disk an outage, which a step waits out, and tells the task's callers of it. */
export function waitingForRoom<A extends object>(activities: A, store: Store): A {
  const entries = Object.entries(activities).map(([name, activity]: [string, Activity]) => [
    name,
    async (...args: unknown[]) => {
      try {
        return await activity(...args);
      } catch (error) {
        if (!isFullDisk(error)) throw error;
        // The database may lie on the same disk.
        await announce(store).catch(() => undefined);
        throw new UnavailableError('sandbox', WAITING, { cause: error });
      }
    },
  ]);
  return Object.fromEntries(entries) as A;
}

function isFullDisk(error: unknown): boolean {
  const { code, cause } = (error ?? {}) as NodeJS.ErrnoException;
  return code === 'ENOSPC' || code === 'EDQUOT' || (cause !== undefined && isFullDisk(cause));
}

/** Once for a step, however many attempts it takes. */
async function announce(store: Store): Promise<void> {
  const { task, activityKey } = await TaskFiles.open(store);
  const messageId = `${activityKey}:full-disk`;
  const message = {
    ...{ messageId, taskId: task.id, contextId: task.contextId },
    role: 'agent' as const,
    parts: [{ kind: 'text' as const, text: WAITING }],
    metadata: { waitsForRoom: true },
  };
  const status = { state: 'working' as const, message, timestamp: new Date().toISOString() };
  await store.tasks.append(task.id, messageId, [{ kind: 'status', status }], { notWaiting: true });
}
