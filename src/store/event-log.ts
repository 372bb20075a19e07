import type { Message } from '../domain/content';
import { PermanentError } from '../domain/errors';
import type {
  ArtifactChange,
  MessageAdded,
  NewEvent,
  StatusChange,
  TaskEvent,
} from '../domain/events';
import type { AppendCondition, AppendResult } from '../domain/ports/task-store';
import { hasEnded, isSettled, type TaskRecord } from '../domain/task';
import { isMet } from './append-conditions';
import { writeArtifact } from './artifacts';
import type { Db, LoggedEvent, Transaction } from './database';
import { keyOf } from './keys';
import * as queries from './log-queries';
import { resolveParts } from './parts';
import { columnsOf, findTask, lockTask } from './task-rows';

/** A page stops growing at this many characters, but always holds an event if there is one. */
const PAGE_SIZE = 1024 * 1024;

export interface SizedEvent {
  event: TaskEvent;
  size: number;
}

export async function appendOnce(
  transaction: Transaction,
  taskId: string,
  key: string,
  events: NewEvent[],
  condition?: AppendCondition,
): Promise<AppendResult> {
  const { db } = transaction;
  const task = await lockTask(transaction, taskId);
  if (!task) throw new PermanentError(`The task ${keyOf(taskId)} is not in the store.`);
  const mark = { task_id: task.id, key: keyOf(key) };
  const isOver = hasEnded(task.status.state);
  if (isOver || (condition && !(await isMet(db, task, mark.key, condition)))) {
    const [seen] = await queries.selectAppend(db, mark);
    if (seen) return 'duplicate';
    return isOver ? 'ended' : 'outdated';
  }
  const [isNew] = await queries.insertAppendIfNew(db, mark);
  if (!isNew) return 'duplicate';
  await writeEvents(transaction, task, events);
  return 'written';
}

/** The caller holds the task's row. Events behind a terminal status are dropped. */
export async function writeEvents(
  transaction: Transaction,
  before: TaskRecord,
  events: NewEvent[],
): Promise<TaskRecord> {
  const { db } = transaction;
  const task = { ...before };
  const logged: LoggedEvent[] = [];
  for (const event of events) {
    if (hasEnded(task.status.state)) break;
    task.seq += 1;
    if (event.kind === 'artifact') {
      logged.push(await writeArtifact(db, task, task.seq, event));
    } else if (event.kind === 'message') {
      logged.push(await insertEvent(db, task, event));
      await addToHistory(db, task, event.message);
    } else {
      const { status, labels, metrics } = merged(task, event);
      Object.assign(task, { status, labels }, metrics && { metrics });
      logged.push(await insertEvent(db, task, { kind: 'status', status, labels, metrics }));
      if (status.message && isSettled(status.state)) await addToHistory(db, task, status.message);
    }
  }
  const progress = { id: task.id, seq: task.seq };
  // Leaving the indexed columns alone keeps a chunk's write cheap.
  if (task.status === before.status) await queries.updateSeq(db, progress);
  else await queries.updateMutable(db, { ...progress, ...columnsOf(task) });
  transaction.announce(task.id, logged);
  return task;
}

function merged(task: TaskRecord, change: StatusChange): StatusChange {
  const time = Date.parse(change.status.timestamp);
  if (Number.isNaN(time)) throw new PermanentError('A status needs an ISO 8601 timestamp.');
  // Machines' clocks differ, and clients order statuses by time.
  const timestamp = new Date(Math.max(time, Date.parse(task.status.timestamp))).toISOString();
  const given = Object.entries(change.labels ?? {}).filter(([, value]) => value !== undefined);
  const labels = { ...task.labels, ...Object.fromEntries(given) };
  return { ...change, status: { ...change.status, timestamp }, labels };
}

async function insertEvent(
  db: Db,
  task: TaskRecord,
  event: StatusChange | MessageAdded,
): Promise<LoggedEvent> {
  const body = JSON.stringify(event);
  const row = { task_id: task.id, seq: task.seq, artifact: null, size: body.length, body };
  await queries.insertEvent(db, row);
  return row;
}

export async function addToHistory(db: Db, task: TaskRecord, message: Message): Promise<void> {
  const body = JSON.stringify(message);
  const row = { task_id: task.id, seq: task.seq, message_id: keyOf(message.messageId), body };
  await queries.insertMessage(db, row);
}

export async function readEvents(
  db: Db,
  taskId: string,
  afterSeq: number,
  limit: number,
): Promise<SizedEvent[]> {
  // A client chooses `afterSeq`, and PostgreSQL refuses one that overflows the column.
  const later = { taskId: keyOf(taskId), after: Math.min(afterSeq, 2 ** 31 - 1), limit };
  let count = 0;
  let total = 0;
  for (const { size } of await queries.selectEventSizes(db, later)) {
    total += size;
    if (count > 0 && total > PAGE_SIZE) break;
    count += 1;
  }
  const task = count > 0 && (await findTask(db, taskId));
  if (!task) return [];

  const page: SizedEvent[] = [];
  for (const row of await queries.selectEvents(db, { ...later, limit: count })) {
    const stored = JSON.parse(row.body) as NewEvent;
    const change =
      stored.kind === 'artifact'
        ? { ...stored, artifact: await resolveParts(db, task.caller, stored.artifact) }
        : stored;
    page.push(sizedEventOf(task, row, change));
  }
  return page;
}

/** What `readEvents` would give for these rows. Undefined if one names a blob, which must be read. */
export function eventsIn(task: TaskRecord, rows: LoggedEvent[]): SizedEvent[] | undefined {
  const page: SizedEvent[] = [];
  for (const row of rows) {
    const change = JSON.parse(row.body) as NewEvent;
    if (!isWhole(change)) return undefined;
    page.push(sizedEventOf(task, row, change));
  }
  return page;
}

type WholeEvent = StatusChange | ArtifactChange | MessageAdded;

function isWhole(event: NewEvent): event is WholeEvent {
  return event.kind !== 'artifact' || event.artifact.parts.every(({ kind }) => kind !== 'stored');
}

function sizedEventOf(
  task: TaskRecord,
  { seq, size }: LoggedEvent,
  change: WholeEvent,
): SizedEvent {
  return { event: { ...change, taskId: task.id, contextId: task.contextId, seq }, size };
}
