import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'pg';
import { eventsOf } from '../support/protocol-server';
import { callerOf } from '../support/stack';
import { type Dossier, stateIn } from './audit';
import type { Cluster } from './cluster';
import { type Customer, isTerminal } from './customer';

const DAY_MS = 86_400_000;
/** Longer than from a request's storing of content to the task that needs it. */
const CONTENT_GRACE_MS = 60_000;
/** The others hold a row for each caller or each kind of task. */
const GROWING_TABLES = `select table_name as name from information_schema.tables
  where table_schema = 'public' and table_name not in
    ('migrations', 'webhook_salt', 'ended_counts', 'stored_replies', 'memory')`;

/** Notes the moment at which each model reply is committed. */
const WATCH_REPLIES = `
  create table stored_replies (task_id text, number int, at timestamptz default clock_timestamp());
  create index on stored_replies (task_id);
  create function note_reply() returns trigger language plpgsql as $$ begin
    insert into stored_replies values (new.task_id, substring(new.body from 'call-(\\d+)')::int);
    return null;
  end $$;
  create constraint trigger noted after insert on replies deferrable initially deferred
    for each row when (new.body ~ 'call-\\d') execute function note_reply()`;

/** Nothing is a day old, until `release` makes it so. */
export const RETENTION = { SPARC_RETENTION_DAYS: '1', SPARC_RETENTION_SWEEP_SECONDS: '3' };

/** Reads what the cluster has on record, and waits out its outages. */
export async function openRecords(cluster: Cluster, stop: AbortSignal) {
  const pool = new Pool({ connectionString: cluster.databaseUrl, max: 2 });
  pool.on('error', () => undefined).on('connect', (it) => it.on('error', () => undefined));
  await pool.query(WATCH_REPLIES);
  const tables: string[] = (await pool.query(GROWING_TABLES)).rows.map(({ name }) => name);

  async function patiently<T>(what: string, look: (attempt: number) => T | Promise<T>) {
    let cause: unknown;
    for (let attempt = 0; !stop.aborted; attempt++) {
      try {
        const found = await look(attempt);
        if (found) return found;
      } catch (error) {
        cause = error;
      }
      await sleep(500);
    }
    throw new Error(`Never happened: ${what}. ${cause ?? ''}`);
  }

  const query = (text: string, ...values: unknown[]) =>
    patiently(text, async () => (await pool.query(text, values)).rows);
  const api = (attempt: number) =>
    callerOf(cluster.apis[attempt % cluster.apis.length]!.url, { 'last-event-id': '0' });

  /** The tasks that are still stored, with `parent` for a batch's children. */
  const tasks = async (): Promise<
    { id: string; state: string; skill: string; parent?: string }[]
  > =>
    query(`select id, state, origin::json->>'skill' as skill,
      standing::json->'labels'->>'parent' as parent from tasks`);

  async function of({ id, kind, first, heard }: Customer) {
    const task = await patiently(`${id} is found`, (at) => api(at).call('GetTask', { id }));
    const log = await patiently(`${id} streams its whole log`, async (attempt) => {
      const events = await eventsOf(await api(attempt).post('SubscribeToTask', { id }));
      const all = events.map(({ id, data }) => ({ id, result: data.result }));
      return isTerminal(stateIn(all.at(-1)!)) && all;
    });
    const closedAs = await patiently(`the workflow of ${id} closes`, async () => {
      const { status } = await cluster.client.workflow.getHandle(id).describe();
      return status.name !== 'RUNNING' && status.name;
    });
    const results = task.artifacts?.find(({ name }: any) => name === 'results.json');
    const items: any[] = results?.parts[0].data.results.items ?? [];
    const ids: string[] = [id, ...items.flatMap(({ result }) => result?.taskId ?? [])];
    const events = await query(
      `select seq from events where task_id = $1 and body::json->>'kind' <> 'message' order by seq`,
      id,
    );
    const replies = await query(
      'select number, at from stored_replies where task_id = any($1)',
      ids,
    );
    const dossier: Omit<Dossier, 'calls' | 'lossesAt'> = {
      ...{ kind, task, log, closedAs, heard, from: first!.id },
      children: items.map(({ result }) => result?.state),
      stored: events.map(({ seq }) => seq),
      replies: replies.map(({ number, at }) => ({ number, at: at.getTime() })),
    };
    return { ids, dossier };
  }

  /** Hands tasks to retention, with all content that is stored at least `graceMs` ago. */
  async function release(ids: string[], graceMs = CONTENT_GRACE_MS) {
    const longAgo = Date.now() - 2 * DAY_MS;
    await query('update tasks set status_at = $1 where id = any($2) and live = 0', longAgo, ids);
    await query(
      `update blobs set stored_at = 0 where hash in
        (select hash from blobs where stored_at between 1 and $1 for update skip locked)`,
      Date.now() - graceMs,
    );
  }

  /** The bytes of each table's rows. Its files shrink only on VACUUM. */
  async function bytes(): Promise<Record<string, number>> {
    const sums = tables.map(
      (name) => `(select coalesce(sum(pg_column_size(it.*)), 0)::float from ${name} it) as ${name}`,
    );
    return (await query(`select ${sums.join()}`))[0];
  }

  return { patiently, tasks, of, release, bytes, close: () => pool.end() };
}
