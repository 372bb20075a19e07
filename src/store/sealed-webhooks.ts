import { sql } from 'kysely';
import type { Logger } from '../domain/ports/logger';
import type { PushConfig } from '../domain/ports/push-store';
import type { Database } from './database';
import type { Seal } from './seal';

/** Many a webhook's URL is its credential. */
type Secrets = Pick<PushConfig, 'url' | 'token' | 'authentication'>;
/** A row of 0.1.0 holds its secrets in place of `sealed`. */
export type Body = Omit<PushConfig, keyof Secrets> & ({ sealed: string } | Secrets);
type StoredRow = { task_id: string; id: string; body: string };

const ROWS_AT_ONCE = 500;

export function configOf(stored: string, seal: Seal): PushConfig {
  const body = JSON.parse(stored) as Body;
  if (!('sealed' in body)) return body;
  const { sealed, ...rest } = body;
  return { ...rest, ...(JSON.parse(seal.decrypt(body.caller, sealed)) as Secrets) };
}

export function bodyOf({ url, token, authentication, ...rest }: PushConfig, seal: Seal): string {
  const secrets: Secrets = { url, token, authentication };
  return JSON.stringify({ ...rest, sealed: seal.encrypt(rest.caller, JSON.stringify(secrets)) });
}

export async function sealStoredWebhooks(
  database: Database,
  seal: Seal,
  logger: Logger,
): Promise<void> {
  let unreadable = 0;
  let hadClearText = false;

  /** Undefined for a row that stays as it is. */
  function resealed(body: Body): string | undefined {
    if (!('sealed' in body)) {
      hadClearText = true;
      return bodyOf(body, seal);
    }
    const opened = seal.tryToDecrypt(body.caller, body.sealed);
    if (!opened) unreadable++;
    if (!opened || opened.isCurrent) return undefined;
    return JSON.stringify({ ...body, sealed: seal.encrypt(body.caller, opened.text) });
  }

  for (
    let rows = await rowsAfter(database);
    rows.length > 0;
    rows = await rowsAfter(database, rows.at(-1))
  ) {
    const changes = rows.flatMap((row) => {
      const body = resealed(JSON.parse(row.body) as Body);
      return body ? [{ row, body }] : [];
    });
    if (changes.length === 0) continue;
    await database.write(async ({ db }) => {
      // Matching the old body too leaves a row alone that another process has written meanwhile.
      for (const { row, body } of changes) {
        await db
          .updateTable('webhooks')
          .set({ body })
          .where((eb) => eb.and(row))
          .execute();
      }
    });
  }
  if (unreadable > 0)
    logger.error(`${unreadable} stored webhooks cannot be decrypted. ${seal.cure}`);
  if (hadClearText) await dropOldRows(database, logger);
}

function rowsAfter(database: Database, last?: StoredRow): Promise<StoredRow[]> {
  return database.read((db) =>
    db
      .selectFrom('webhooks')
      .select(['task_id', 'id', 'body'])
      .where(sql<boolean>`(task_id, id) > (${last?.task_id ?? ''}, ${last?.id ?? ''})`)
      .orderBy('task_id')
      .orderBy('id')
      .limit(ROWS_AT_ONCE)
      .execute(),
  );
}

/** Both databases keep a row's earlier versions in their files until told otherwise. */
async function dropOldRows(database: Database, logger: Logger): Promise<void> {
  const statements =
    database.kind === 'sqlite'
      ? ['vacuum', 'pragma wal_checkpoint(truncate)']
      : ['vacuum (full, skip_locked) webhooks'];
  try {
    for (const statement of statements) await database.read((db) => sql.raw(statement).execute(db));
  } catch (error) {
    logger.warn("The database's files may hold old copies of webhooks until you vacuum it", {
      error,
    });
  }
}
