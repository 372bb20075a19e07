import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { PermanentError } from '../domain/errors';
import type { Database } from './database';
import { TASK_COUNT_SCHEMA } from './task-counts';

const COLUMN_TYPES = {
  // `position` numbers the events of all tasks in commit order, for other processes to poll.
  sqlite: { key: 'text', bytes: 'blob', position: 'position integer primary key autoincrement,' },
  postgres: { key: 'text collate "C"', bytes: 'bytea', position: '' },
};

type Migration = (
  types: (typeof COLUMN_TYPES)[Database['kind']],
  kind: Database['kind'],
) => string[];

/** Released migrations never change: add one at the end. */
const MIGRATIONS: Migration[] = [
  ({ key, bytes, position }, kind) => {
    const task = `task_id ${key} not null references tasks (id) on delete cascade`;
    return [
      `create table tasks (
        id ${key} not null primary key, caller ${key} not null, context ${key} not null,
        dedupe_key ${key}, workflow_id ${key} not null, generation integer not null,
        successor_id ${key}, seq integer not null, live integer not null, state ${key} not null,
        status_at bigint not null, agent_type ${key}, phase ${key},
        origin text not null, standing text not null,
        unique (caller, dedupe_key), unique (workflow_id, generation))`,
      'create index tasks_by_time on tasks (caller, status_at, id)',
      'create index tasks_by_state on tasks (caller, state, status_at, id)',
      'create index tasks_by_context on tasks (caller, context, status_at, id)',
      'create index tasks_by_agent_type on tasks (caller, agent_type, status_at, id)',
      'create index tasks_by_phase on tasks (caller, phase, status_at, id)',
      'create index tasks_live on tasks (id) where live = 1',
      `create table events (
        ${position} ${task}, seq integer not null, artifact ${key}, size bigint not null,
        body text not null, unique (task_id, seq))`,
      'create index events_by_artifact on events (task_id, artifact, seq)',
      `create table appends (${task}, key ${key} not null, primary key (task_id, key))`,
      `create table messages (
        ${task}, seq integer not null, message_id ${key} not null, body text not null,
        primary key (task_id, seq))`,
      `create table artifacts (
        ${task}, artifact ${key} not null, first_seq integer not null, from_seq integer not null,
        finished integer not null, name text not null, hash ${key},
        primary key (task_id, artifact))`,
      `create table runs (
        workflow_id ${key} not null, run_id ${key} not null, ${task},
        primary key (workflow_id, run_id))`,
      'create index runs_by_task on runs (task_id)',
      `create table blobs (
        caller ${key} not null, hash ${key} not null, size bigint not null,
        stored_at bigint not null, content ${bytes} not null, primary key (caller, hash))`,
      `create table replies (
        task_id ${key} not null, key ${key} not null, body text not null,
        primary key (task_id, key))`,
      `create table memory (
        owner ${key} not null, namespace ${key} not null, key ${key} not null,
        sort_head ${bytes} not null, sort_key ${bytes} not null, source ${key} not null,
        expires_at bigint, body text not null, primary key (owner, namespace, key))`,
      'create index memory_in_order on memory (owner, namespace, sort_head)',
      'create index memory_by_expiry on memory (expires_at)',
      `create table webhooks (
        ${task}, id ${key} not null, caller ${key} not null, created_at bigint not null,
        delivered_seq integer not null, done integer not null, body text not null,
        primary key (task_id, id))`,
      'create index webhooks_open on webhooks (task_id) where done = 0',
      ...TASK_COUNT_SCHEMA[kind],
    ];
  },
  ({ key }) => [
    `create table holds (
      task_id ${key} not null references tasks (id) on delete cascade,
      caller ${key} not null, hash ${key} not null, primary key (task_id, hash))`,
    'create index holds_by_hash on holds (hash)',
    'create index artifacts_by_hash on artifacts (hash) where hash is not null',
    'create index blobs_by_age on blobs (stored_at)',
    'create index tasks_ended on tasks (status_at, id) where live = 0',
  ],
  // From here on a webhook's secrets are sealed, which `sealStoredWebhooks` does for older rows.
  () => [
    'create table webhook_salt (salt text not null)',
    `insert into webhook_salt values ('${randomUUID()}')`,
  ],
  ({ key }) => [
    `create table transcripts (
      task_id ${key} not null references tasks (id) on delete cascade, seq integer not null,
      hash ${key} not null, primary key (task_id, seq), unique (task_id, hash))`,
  ],
  () => [
    'alter table runs add column number integer not null default 0',
    'alter table runs add column after_seq integer not null default 0',
  ],
];

/** One transaction under one lock, so replicas may start together and a crash leaves no half. */
export function migrate(database: Database): Promise<void> {
  return database.write(async ({ db }) => {
    if (database.kind === 'postgres') {
      await sql`select pg_advisory_xact_lock(hashtext('durable-sparc migrations'))`.execute(db);
    }
    await sql`create table if not exists migrations (version integer primary key)`.execute(db);
    const applied = (await db.selectFrom('migrations').select('version').execute()).length;
    if (applied > MIGRATIONS.length) {
      throw new PermanentError(
        `${database.name} was written by a newer durable-sparc (schema ${applied}; this one knows ${MIGRATIONS.length}). Upgrade durable-sparc.`,
      );
    }
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < applied) continue;
      for (const statement of migration(COLUMN_TYPES[database.kind], database.kind)) {
        await sql.raw(statement).execute(db);
      }
      await db
        .insertInto('migrations')
        .values({ version: index + 1 })
        .execute();
    }
  });
}
