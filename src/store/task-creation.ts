import { PermanentError, TasksRemovedError } from '../domain/errors';
import type { NewTask } from '../domain/ports/task-store';
import type { TaskRecord } from '../domain/task';
import type { Db, Transaction } from './database';
import { addToHistory, writeEvents } from './event-log';
import { hashesIn, hold } from './holds';
import { keyOf } from './keys';
import { columnsOf, recordOf, type Origin, type MutableFields } from './task-rows';

/** Undefined when a task has this id or dedupe key already. */
export async function insertTask(
  transaction: Transaction,
  task: NewTask,
  workflow = { workflowId: task.id, generation: 0 },
): Promise<TaskRecord | undefined> {
  const { db } = transaction;
  const { id, contextId, caller, skill, workflowType, options, predecessorId, labels } = task;
  if (keyOf(id) !== id) throw new PermanentError('A task id is up to 200 ASCII characters.');
  const { workflowId, generation } = workflow;
  await lockWorkflowsOf(transaction, task);
  const createdAt = new Date().toISOString();
  const identity = { id, contextId, caller, skill, predecessorId, createdAt };
  const origin: Origin = {
    ...identity,
    workflowId,
    workflowType,
    options,
    traceparent: task.traceparent,
  };
  const standing: MutableFields = { status: { state: 'submitted', timestamp: createdAt }, labels };
  const row = await db
    .insertInto('tasks')
    .values({
      id,
      caller: keyOf(caller),
      context: keyOf(contextId),
      dedupe_key: task.dedupeKey === undefined ? null : keyOf(task.dedupeKey),
      workflow_id: workflowId,
      generation,
      seq: 0,
      origin: JSON.stringify(origin),
      ...columnsOf(standing),
    })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst();
  if (!row) return undefined;

  const record = await writeEvents(transaction, recordOf(row), [{ kind: 'status', ...standing }]);
  await addToHistory(db, record, task.message);
  await hold(db, workflowId, caller, hashesIn(JSON.stringify(options)));
  if (predecessorId !== undefined) {
    await db
      .updateTable('tasks')
      .set({ successor_id: id })
      .where((eb) => eb.and({ id: keyOf(predecessorId), caller: row.caller }))
      .execute();
    await inheritWebhooks(db, predecessorId, record);
  }
  return record;
}

/**
 * A workflow's first task is the lock for all of its tasks. Taken before any other lock, it keeps
 * retention off them until the new task shows, and lets a retry and a Reset go one at a time.
 */
async function lockWorkflowsOf(
  { db, locksRows }: Transaction,
  { needs = [], predecessorId }: NewTask,
): Promise<void> {
  if (needs.length === 0) return;
  const needed = db.selectFrom('tasks').where('id', 'in', needs.map(keyOf));
  if (locksRows) {
    const firsts = db
      .selectFrom('tasks')
      .select('id')
      .where('id', 'in', needed.select('workflow_id'));
    await (predecessorId ? firsts.forNoKeyUpdate() : firsts.forKeyShare()).execute();
  }
  const found = new Set((await needed.select('id').execute()).map(({ id }) => id));
  const removed = needs.filter((id) => !found.has(keyOf(id)));
  if (removed.length > 0) throw new TasksRemovedError(removed);
}

/** As if they had been registered with the successor's first message. */
async function inheritWebhooks(db: Db, predecessorId: string, heir: TaskRecord): Promise<void> {
  const rows = await db
    .selectFrom('webhooks')
    .selectAll()
    .where((eb) => eb.and({ task_id: keyOf(predecessorId), caller: keyOf(heir.caller) }))
    .execute();
  for (const row of rows) {
    const body = JSON.stringify({ ...(JSON.parse(row.body) as object), taskId: heir.id });
    await db
      .insertInto('webhooks')
      .values({ ...row, task_id: heir.id, delivered_seq: heir.seq, done: 0, body })
      .execute();
  }
}

/** The task that kept `insertTask` from writing. */
export async function findTwin(db: Db, { id, caller, dedupeKey }: NewTask): Promise<TaskRecord> {
  const own = db.selectFrom('tasks').selectAll().where('caller', '=', keyOf(caller));
  const sameKey =
    dedupeKey === undefined
      ? undefined
      : await own.where('dedupe_key', '=', keyOf(dedupeKey)).executeTakeFirst();
  const row = sameKey ?? (await own.where('id', '=', id).executeTakeFirst());
  if (!row) throw new PermanentError(`The task id ${id} is taken. Use another.`);
  return recordOf(row);
}
