import type { SelectQueryBuilder } from 'kysely';
import { hasEnded, type TaskRecord } from '../domain/task';
import type { Db, Transaction } from './database';
import { keyOf } from './keys';
import { prepared } from './prepared';
import type { Tables, TaskRow } from './schema';

export type MutableFields = Pick<TaskRecord, 'status' | 'labels' | 'metrics'>;
export type Origin = Omit<TaskRecord, keyof MutableFields | 'seq' | 'successorId'>;

export type MutableColumns = 'live' | 'state' | 'status_at' | 'agent_type' | 'phase' | 'standing';

export function recordOf(row: TaskRow): TaskRecord {
  return {
    ...(JSON.parse(row.origin) as Origin),
    ...(JSON.parse(row.standing) as MutableFields),
    ...(row.successor_id !== null && { successorId: row.successor_id }),
    seq: row.seq,
  };
}

export function columnsOf({
  status,
  labels,
  metrics,
}: MutableFields): Pick<TaskRow, MutableColumns> {
  return {
    live: hasEnded(status.state) ? 0 : 1,
    state: status.state,
    status_at: Date.parse(status.timestamp),
    agent_type: typeof labels.agentType === 'string' ? keyOf(labels.agentType) : null,
    phase: typeof labels.phase === 'string' ? keyOf(labels.phase) : null,
    standing: JSON.stringify({ status, labels, metrics }),
  };
}

const taskRow = (db: Db, { id }: { id: string }): SelectQueryBuilder<Tables, 'tasks', TaskRow> =>
  db.selectFrom('tasks').selectAll().where('id', '=', id);
const selectTask = prepared(taskRow);
const selectAndLockTask = prepared((db, key: { id: string }) => taskRow(db, key).forNoKeyUpdate());

export async function findTask(db: Db, id: string): Promise<TaskRecord | undefined> {
  const [row] = await selectTask(db, { id: keyOf(id) });
  return row && recordOf(row);
}

/** Holds the task's row until the transaction ends, so that its events commit in order. */
export async function lockTask(
  { db, locksRows }: Transaction,
  id: string,
): Promise<TaskRecord | undefined> {
  const [row] = await (locksRows ? selectAndLockTask : selectTask)(db, { id: keyOf(id) });
  return row && recordOf(row);
}
