import { sql } from 'kysely';
import type { TaskQuery } from '../domain/ports/task-store';
import { LIVE_STATES, TERMINAL_STATES, type TaskState } from '../domain/task';
import type { Database, Db } from './database';
import { keyOf } from './keys';
import type { TaskRow } from './schema';

type Group = Pick<TaskRow, 'state' | 'agent_type' | 'phase'> & { total: number };

// No key is a bare "#", so it can stand for a missing label in the primary key.
const change = (row: 'new' | 'old', by: 1 | -1): string => `
  insert into ended_counts (caller, state, agent_type, phase, total)
  values (${row}.caller, ${row}.state, coalesce(${row}.agent_type, '#'), coalesce(${row}.phase, '#'), ${by})
  on conflict (caller, state, agent_type, phase) do update set total = ended_counts.total + (${by});`;

const TABLE = `create table ended_counts (
  caller text not null, state text not null, agent_type text not null, phase text not null,
  total bigint not null, primary key (caller, state, agent_type, phase))`;

const TRIGGERS = [
  { name: 'count_added', on: 'insert', when: 'new.live = 0', body: change('new', 1) },
  {
    name: 'count_ended',
    on: 'update of live',
    when: 'old.live = 1 and new.live = 0',
    body: change('new', 1),
  },
  { name: 'count_deleted', on: 'delete', when: 'old.live = 0', body: change('old', -1) },
];

/**
 * Keeps a count of ended tasks, whoever writes or deletes them. Live tasks are left out: they are
 * few, and counting their every status would make a caller's tasks wait for each other's locks.
 */
export const TASK_COUNT_SCHEMA: Record<Database['kind'], string[]> = {
  sqlite: [
    TABLE,
    ...TRIGGERS.map(
      ({ name, on, when, body }) =>
        `create trigger ${name} after ${on} on tasks when ${when} begin ${body} end`,
    ),
  ],
  postgres: [
    TABLE,
    ...TRIGGERS.flatMap(({ name, on, when, body }) => [
      `create function ${name}() returns trigger language plpgsql as $$ begin ${body} return null; end $$`,
      `create trigger ${name} after ${on} on tasks for each row when (${when}) execute function ${name}()`,
    ]),
  ],
};

/** Counts a caller's tasks without reading the ended ones. `db` must see one moment. */
export async function countTasks(
  db: Db,
  caller: string,
  { state, agentType, phase }: Pick<TaskQuery, 'state' | 'agentType' | 'phase'>,
): Promise<number> {
  const labels = ['state', 'agent_type', 'phase'] as const;
  const ended = await db
    .withTables<{ ended_counts: Group & { caller: string } }>()
    .selectFrom('ended_counts')
    .select([...labels, 'total'])
    .where('caller', '=', keyOf(caller))
    .execute();
  // With the other filters in the query, SQLite may walk an index that holds the ended tasks too.
  const live = await db
    .selectFrom('tasks')
    .select((eb) => [...labels, eb.fn.countAll<number>().as('total')])
    .where('caller', '=', keyOf(caller))
    .where('state', 'in', LIVE_STATES)
    .groupBy(labels)
    .execute();
  const fits = (key: string | null, wanted?: string): boolean =>
    wanted === undefined || key === keyOf(wanted);
  return [...ended, ...live]
    .filter(
      (it) => fits(it.state, state) && fits(it.agent_type, agentType) && fits(it.phase, phase),
    )
    .reduce((sum, { total }) => sum + total, 0);
}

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
