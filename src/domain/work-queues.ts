/** The work that has a task queue and slots of its own. Each activity declares its kind. */
export const WORK_KINDS = ['model', 'sandbox'] as const;

export type WorkKind = (typeof WORK_KINDS)[number];

export function workQueueOf(taskQueue: string, kind: WorkKind): string {
  return `${taskQueue}-${kind}`;
}

/** The queue that one worker alone polls, for the checkouts that it holds. */
export function ownQueueOf(taskQueue: string, workerId: string): string {
  return `${taskQueue}-tools-${workerId}`;
}

/** One name for all the workers' own queues, since each start of a worker makes a new one. */
export function withoutWorkerId(queue: string): string {
  return queue.replace(/(?<=-tools)-[\da-f-]{36}$/, '');
}
