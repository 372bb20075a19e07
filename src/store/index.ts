import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '../domain/errors';
import type { Logger } from '../domain/ports/logger';
import type { PushStore } from '../domain/ports/push-store';
import type { Store } from '../domain/ports/store';
import { createBlobStore } from './blobs';
import type { Database } from './database';
import { createFeed } from './feed';
import { holdingArtifacts, type Holder } from './holds';
import { createMemoryStore } from './memory';
import { migrate } from './migrations';
import type * as Postgres from './postgres';
import { openPushStore } from './push';
import { createReplyStore } from './replies';
import { createRetention } from './retention';
import { openSqlite } from './sqlite';
import { countByState } from './task-counts';
import { createTaskStore } from './tasks';
import { createTranscriptStore } from './transcripts';

export interface StoreOptions {
  /** `postgres://…`. Without it the store is SQLite. */
  url?: string;
  /** The SQLite file. Its folder is created if it is missing. */
  file: string;
  logger: Logger;
  /** How often to look for other processes' events: 25 on SQLite, 2,000 behind PostgreSQL's hints. */
  pollMs?: number;
  /** Lets retention keep the content that only a workflow's state names. */
  holder?: Holder;
  /** `SPARC_PUSH_KEYS`. Absent: a key file beside SQLite's, or PostgreSQL's password. */
  webhookKeys?: string[];
}

export const SQLITE_POLL_MS = 25;
const SLOW_POLL_MS = 2000;
const RECONNECT_MS = 1000;

/** Connects and migrates. Throws `UnavailableError` while the database is down. */
export async function openStore(options: StoreOptions): Promise<Store> {
  const database = await connect(options);
  let push: PushStore;
  try {
    await migrate(database);
    push = await openPushStore(database, options);
    await database.watch();
  } catch (error) {
    await database.close();
    throw error;
  }
  const slowPollMs = (options.url ? options.pollMs : undefined) ?? SLOW_POLL_MS;
  const feed = createFeed(database, slowPollMs, options.logger);
  const { holder = () => undefined } = options;
  const tasks = createTaskStore(database);
  let closing: Promise<void> | undefined;
  return {
    tasks: holdingArtifacts(tasks, database, holder),
    feed,
    blobs: createBlobStore(database, holder),
    replies: createReplyStore(database),
    transcripts: createTranscriptStore(database),
    memory: createMemoryStore(database),
    push,
    retention: createRetention(database),
    countTasks: () => database.read(countByState),
    async health() {
      try {
        await database.read((db) => db.selectFrom('tasks').select('id').limit(1).execute());
        return { ok: true, detail: database.name };
      } catch (error) {
        return { ok: false, detail: (error as Error).message };
      }
    },
    close() {
      feed.close();
      return (closing ??= database.close());
    },
  };
}

/** As `openStore`, but it waits out an outage, and logs each new cause. A refusal still throws. */
export async function openStoreOnceUp(options: StoreOptions, signal?: AbortSignal): Promise<Store> {
  for (let said = ''; ; await sleep(RECONNECT_MS, undefined, { signal })) {
    try {
      return await openStore(options);
    } catch (error) {
      if (!options.url || !(error instanceof UnavailableError)) throw error;
      if (error.message !== said) options.logger.warn(`Waiting for the database. ${error.message}`);
      said = error.message;
    }
  }
}

async function connect({ url, file, logger, pollMs }: StoreOptions): Promise<Database> {
  if (!url) return openSqlite(file, pollMs ?? SQLITE_POLL_MS, logger);
  // Loaded here, so that a start on SQLite does not wait for PostgreSQL's driver.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return (require('./postgres') as typeof Postgres).openPostgres(url, logger);
}
