import { sql, type Kysely } from 'kysely';
import type { Tables } from './schema';

export type Db = Kysely<Tables>;

/** An event as the log holds it. */
export type LoggedEvent = Pick<Tables['events'], 'seq' | 'size' | 'body'>;

/** `events` come only with this process's own writes. */
type Listener = (taskId: string, events?: LoggedEvent[]) => void;

export interface Transaction {
  db: Db;
  /** SQLite has no row locks and needs none: it has one writer at a time. */
  locksRows: boolean;
  /** Tells every process, once the transaction commits, that the task has news. This one hears what. */
  announce(taskId: string, events: LoggedEvent[]): void;
}

/** All that differs between SQLite and PostgreSQL. */
export interface Database {
  kind: 'sqlite' | 'postgres';
  /** Fit to show: it holds no password. */
  name: string;
  /** Statements that need not agree with each other. */
  read<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** Statements that all see one moment. */
  snapshot<T>(work: (db: Db) => Promise<T>): Promise<T>;
  /** `work` may be run again after a rollback, so it changes nothing outside the database. */
  write<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>;
  /** Starts to pass other processes' announcements on to `hints`. */
  watch(): Promise<void>;
  hints: Hints;
  close(): Promise<void>;
}

export class Hints {
  private readonly listeners = new Set<Listener>();

  constructor(private readonly onFault: (error: unknown) => void) {}

  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  emit(taskId: string, events?: LoggedEvent[]): void {
    for (const listener of this.listeners) {
      try {
        listener(taskId, events);
      } catch (error) {
        // The write has committed, so a listener's fault must not fail it.
        this.onFault(error);
      }
    }
  }
}

/** Runs `work` on one connection, between `begin` and a commit or rollback. */
export function transact<T>(
  pool: Db,
  begin: (db: Db) => Promise<unknown>,
  work: (db: Db) => Promise<T>,
  commit = (db: Db): Promise<unknown> => sql`commit`.execute(db),
): Promise<T> {
  return pool.connection().execute(async (db) => {
    await begin(db);
    try {
      const result = await work(db);
      await commit(db);
      return result;
    } catch (error) {
      // A failed rollback means that the transaction is gone already; the first error says why.
      await sql`rollback`.execute(db).catch(() => undefined);
      throw error;
    }
  });
}
