import { activityInfo } from '@temporalio/activity';
import { UnavailableError } from '../src/domain/errors';
import type { Store } from '../src/domain/ports/store';
import { TaskFiles } from './task/task-files';

type Activity = (...args: unknown[]) => unknown;

const WAITING =
  "The worker's disk is full. The task goes on once there is room in SPARC_CACHE_DIR and TMPDIR.";
const GOING_ON = "Going on: there is room on the worker's disk.";
/** On a disk that is still full, an attempt fails sooner than this as a rule. */
const UNDER_WAY_MS = 3000;

/** Makes a full disk an outage, which a step waits out, and tells the task's callers of it. */
export function waitingForRoom<A extends object>(activities: A, store: Store): A {
  const waiting = new Set<string>();
  const entries = Object.entries(activities).map(([name, activity]: [string, Activity]) => [
    name,
    (...args: unknown[]) => runStep(() => activity(...args), store, waiting),
  ]);
  return Object.fromEntries(entries) as A;
}

/** `waiting` holds the workflows that met a full disk here: they repeat a tool's step as a new activity. */
async function runStep(step: () => unknown, store: Store, waiting: Set<string>): Promise<unknown> {
  const { attempt, isLocal, workflowExecution } = activityInfo();
  const workflowId = workflowExecution?.workflowId ?? '';
  let said = Promise.resolve();
  const say = (waits: boolean): Promise<void> => {
    if (waits) waiting.add(workflowId);
    else waiting.delete(workflowId);
    // The database may lie on the same disk.
    return (said = said.then(() => announce(store, waits)).catch(() => undefined));
  };
  const mayHaveWaited = !isLocal && (attempt > 1 || waiting.has(workflowId));
  const timer = mayHaveWaited ? setTimeout(() => void say(false), UNDER_WAY_MS) : undefined;
  let isFull = false;
  try {
    return await step();
  } catch (error) {
    isFull = isFullDisk(error);
    throw isFull ? new UnavailableError('sandbox', WAITING, { cause: error }) : error;
  } finally {
    clearTimeout(timer);
    if (isFull || mayHaveWaited) await say(isFull);
  }
}

function isFullDisk(error: unknown): boolean {
  const { code, cause } = (error ?? {}) as NodeJS.ErrnoException;
  return code === 'ENOSPC' || code === 'EDQUOT' || (cause !== undefined && isFullDisk(cause));
}

/** Stores a status only if the task's last one says otherwise. */
async function announce(store: Store, waitsForRoom: boolean): Promise<void> {
  const { task, activityKey } = await TaskFiles.open(store);
  if (Boolean(task.status.message?.metadata?.waitsForRoom) === waitsForRoom) return;
  const messageId = `${activityKey}:full-disk:${task.seq}`;
  const message = {
    ...{ messageId, taskId: task.id, contextId: task.contextId },
    role: 'agent' as const,
    parts: [{ kind: 'text' as const, text: waitsForRoom ? WAITING : GOING_ON }],
    ...(waitsForRoom && { metadata: { waitsForRoom } }),
  };
  const status = { state: 'working' as const, message, timestamp: new Date().toISOString() };
  await store.tasks.append(task.id, messageId, [{ kind: 'status', status }], { notWaiting: true });
}
