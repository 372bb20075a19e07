import { randomUUID } from 'node:crypto';
import { Kysely, PostgresDialect, sql, type PostgresPoolClient } from 'kysely';
import { DatabaseError, Pool, TypeOverrides, types, type ClientConfig, type PoolClient } from 'pg';
import { PermanentError, UnavailableError } from '../domain/errors';
import type { Logger } from '../domain/ports/logger';
import { Hints, transact, type Database, type LoggedEvent } from './database';
import { listenForHints, notifying } from './postgres-listener';
import { watchForSilence, type Watched } from './postgres-silence';
import type { Tables } from './schema';

// SQLSTATEs for a lost connection, a clash, a lack of resources, a shutdown, and a standby.
const OUTAGE = /^(08|40|53|57|58|25006|25P03)/;
// A wrong role, password or database name, and a missing grant.
const REFUSAL = /^(28|3D|42501)/;

export function openPostgres(url: string, logger: Logger): Database {
  const { name, passwords } = describe(url);
  const parsers = new TypeOverrides();
  parsers.setTypeParser(types.builtins.INT8, Number);
  const config: ClientConfig = {
    connectionString: url,
    fallback_application_name: 'durable-sparc',
    types: parsers,
    keepAlive: true,
    connectionTimeoutMillis: 4000,
    query_timeout: 20_000,
    // A frozen replica must not hold a task's row lock for ever.
    idle_in_transaction_session_timeout: 15_000,
  };
  const hints = new Hints((error) => logger.error('A change listener failed.', { error }));
  const pool = new Pool({ ...config, max: 10 });
  // A dropped connection fails its next query. Unheard, its event would end the process.
  pool.on('error', () => undefined);
  pool.on('connect', (client) => client.on('error', () => undefined));

  // The driver's error is left behind, since it may hold the connection's settings.
  function explain(error: unknown): unknown {
    const { message, code = '' } = error as NodeJS.ErrnoException;
    const cause = passwords.reduce(
      (text, secret) => text.replaceAll(secret, '***'),
      message || code,
    );
    if (error instanceof DatabaseError && !OUTAGE.test(code)) {
      if (!REFUSAL.test(code)) return error;
      return new PermanentError(`${name} refused us: ${cause}. Check SPARC_DATABASE_URL.`);
    }
    return new UnavailableError(
      'database',
      `${name} is unavailable: ${cause}. Check that it is running, and try again.`,
    );
  }

  const watched = watchForSilence(config);

  async function connect(): Promise<PostgresPoolClient> {
    try {
      return lease(await pool.connect(), watched, explain);
    } catch (error) {
      throw explain(error);
    }
  }

  const db = new Kysely<Tables>({
    dialect: new PostgresDialect({ pool: { connect, end: () => Promise.resolve() } }),
  });
  const self = randomUUID();
  let stopListening: (() => Promise<void>) | undefined;

  return {
    kind: 'postgres',
    name,
    hints,
    read: (work) => work(db),
    snapshot: (work) =>
      transact(db, (on) => sql`begin isolation level repeatable read read only`.execute(on), work),
    async write(work) {
      const news: [string, LoggedEvent[]][] = [];
      const result = await transact(
        db,
        (on) => sql`begin isolation level read committed`.execute(on),
        (on) => work({ db: on, locksRows: true, announce: (...it) => void news.push(it) }),
        // One text is one round trip.
        (on) =>
          sql.raw([...news.map(([id]) => notifying(self, id)), 'commit'].join(';')).execute(on),
      ).catch((error: unknown) => {
        // It may have committed all the same, and this process does not hear its own notifications.
        for (const [taskId] of news) hints.emit(taskId);
        throw error;
      });
      for (const [taskId, events] of news) hints.emit(taskId, events);
      return result;
    },
    async watch() {
      stopListening = await listenForHints(config, self, hints, logger);
    },
    async close() {
      await Promise.all([stopListening?.(), pool.end()]);
    },
  };
}

/** A connection that met an outage or a timeout is in an unknown state, so it is never reused. */
function lease(
  client: PoolClient,
  watched: Watched,
  explain: (error: unknown) => unknown,
): PostgresPoolClient {
  let outage: UnavailableError | undefined;
  async function query(text: string, parameters: unknown[]): Promise<unknown> {
    if (outage) throw outage;
    try {
      return await watched(client.query(text, parameters));
    } catch (error) {
      const explained = explain(error);
      if (explained instanceof UnavailableError) outage = explained;
      throw explained;
    }
  }
  return { query, release: () => client.release(outage) } as PostgresPoolClient;
}

function describe(url: string): { name: string; passwords: string[] } {
  try {
    const { protocol, host, pathname, hash, password, searchParams } = new URL(url);
    // An unescaped "/" in a password would pass its start off as the port, and the rest as the path.
    if (/^postgres(ql)?:$/.test(protocol) && !(pathname + hash).includes('@')) {
      const passwords = [
        password,
        decodeURIComponent(password),
        searchParams.get('password') ?? '',
      ];
      return { name: `PostgreSQL at ${host}${pathname}`, passwords: passwords.filter(Boolean) };
    }
  } catch {
    // The parser's error quotes the URL, password and all.
  }
  throw new PermanentError(
    'SPARC_DATABASE_URL must look like postgres://user:password@host:5432/database, with special characters in the password percent-encoded.',
  );
}
