import { sql } from 'kysely';
import { LIVE_STATES, TERMINAL_STATES, type TaskState } from '../domain/task';
import type { Db } from './database';

/** All callers' tasks by state, without reading the ended ones. */
export async function countByState(db: Db): Promise<Record<TaskState, number>> {
  const { rows } = await sql<{ state: TaskState; total: number }>`
    select state, count(*) as total from tasks where live = 1 group by state
    union all select state, sum(total) from ended_counts group by state`.execute(db);
  const totals = new Map(rows.map(({ state, total }) => [state, Number(total)]));
  const entries = [...LIVE_STATES, ...TERMINAL_STATES].map((state) => [
    state,
    totals.get(state) ?? 0,
  ]);
  return Object.fromEntries(entries) as Record<TaskState, number>;
}
