import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { Kysely, sql, SqliteDialect } from 'kysely';
import { LRUCache } from 'lru-cache';
import { PermanentError, UnavailableError } from '../domain/errors';
import type { Logger } from '../domain/ports/logger';
import {
  Hints,
  transact,
  type Database,
  type Db,
  type LoggedEvent,
  type Transaction,
} from './database';
import { groupCommits } from './group-commit';
import type { Tables } from './schema';
import { requireSqliteDriver } from './sqlite-driver';

const LOCK_WAIT_MS = 5000;
const OUTAGE = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY|PROTOCOL|NOMEM)/;
const DAMAGE = /^SQLITE_(NOTADB|CORRUPT)/;

export async function openSqlite(file: string, pollMs: number, logger: Logger): Promise<Database> {
  requireSqliteDriver();
  const name = `SQLite at ${file}`;
  const hints = new Hints((error) => logger.error('A change listener failed.', { error }));
  const running = new Set<Promise<unknown>>();
  let closed = false;
  let timer: NodeJS.Timeout | undefined;

  async function guarded<T>(work: (deadline: number) => Promise<T>): Promise<T> {
    if (closed) throw new UnavailableError('database', 'The store is closed. Try again.');
    const deadline = Date.now() + LOCK_WAIT_MS;
    const call = whenFree(deadline, () => work(deadline));
    running.add(call);
    try {
      return await call;
    } catch (error) {
      throw explain(error, file);
    } finally {
      running.delete(call);
    }
  }

  const inMemory = file === ':memory:';
  if (!inMemory) createPrivately(file);
  // Reads have their own connection, so they go on while a write waits for another process.
  const writer = await guarded(() => connect(file));
  const reader = inMemory ? writer : await guarded(() => connect(file));

  // PostgreSQL needs none of this: it shares a sync between the transactions that commit together.
  const commitInGroup = groupCommits(async (work, deadline) => {
    const news: [string, LoggedEvent[]][] = [];
    const announce: Transaction['announce'] = (...item) => void news.push(item);
    const result = await transact(
      writer,
      (db) => whenFree(deadline, () => sql`begin immediate`.execute(db)),
      (db) => work({ db, locksRows: false, announce }),
    );
    for (const [taskId, events] of news) hints.emit(taskId, events);
    return result;
  });

  async function announceAfter(position: number): Promise<number> {
    const { rows } = await sql<{ task_id: string; position: number }>`
      select task_id, position from events where position > ${position}
      order by position limit 5000`.execute(reader);
    for (const taskId of new Set(rows.map((row) => row.task_id))) hints.emit(taskId);
    return rows.at(-1)?.position ?? position;
  }

  function poll(position: number): void {
    if (closed) return;
    timer = setTimeout(() => {
      guarded(() => announceAfter(position)).then(poll, () => poll(position));
    }, pollMs).unref();
  }

  return {
    kind: 'sqlite',
    name,
    hints,
    read: (work) => guarded(() => work(reader)),
    snapshot: (work) => guarded(() => transact(reader, (db) => sql`begin`.execute(db), work)),
    write: (work) => guarded((deadline) => commitInGroup(work, deadline)),
    async watch() {
      const last = sql<{ position: number | null }>`select max(position) as position from events`;
      const { rows } = await guarded(() => last.execute(reader));
      poll(rows[0]?.position ?? 0);
    },
    async close() {
      closed = true;
      clearTimeout(timer);
      await Promise.allSettled(running);
      for (const db of new Set([reader, writer])) await db.destroy();
    },
  };
}

// The file holds callers' code and webhook tokens. SQLite gives its side files the same mode.
function createPrivately(file: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    // Closing any handle of a database in use would drop this process's locks on it.
    closeSync(openSync(file, 'wx', 0o600));
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EEXIST' && syscall === 'open') return;
    throw new PermanentError(
      `Cannot create the database ${file} (${code}). Set SPARC_DATA_DIR to a folder that you can write to.`,
    );
  }
}

async function connect(file: string): Promise<Db> {
  // SQLite's own wait for a lock would block the event loop, so `whenFree` does the waiting.
  const handle = new Sqlite(file, { timeout: 0 });
  const statements = new LRUCache<string, Sqlite.Statement>({
    max: 200,
    memoMethod: (text) => handle.prepare(text),
  });
  const database = {
    prepare: (text: string) => statements.memo(text),
    close: () => handle.close(),
  };
  const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
  try {
    await sql`pragma journal_mode = wal`.execute(db);
    handle.pragma('synchronous = full');
    handle.pragma('foreign_keys = on');
    return db;
  } catch (error) {
    handle.close();
    throw error;
  }
}

async function whenFree<T>(deadline: number, attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!codeOf(error).startsWith('SQLITE_BUSY') || Date.now() > deadline) throw error;
      await sleep(1 + Math.random() * 4);
    }
  }
}

function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code);
}

function explain(error: unknown, file: string): unknown {
  const code = codeOf(error);
  if (DAMAGE.test(code)) {
    return new PermanentError(
      `${file} is damaged or is not a SQLite database. Restore it from a backup, or move it away to start empty.`,
    );
  }
  if (!OUTAGE.test(code)) return error;
  return new UnavailableError(
    'database',
    `The SQLite database cannot be used now: ${(error as Error).message}. Check the data folder's free space and permissions, and try again.`,
  );
}
