import type { Expression, ExpressionBuilder, SqlBool } from 'kysely';
import type { MemoryAddress, MemoryEntry, MemoryStore } from '../domain/ports/memory-store';
import type { Database } from './database';
import { keyOf, sortKeyOf } from './keys';
import type { Tables } from './schema';

type Condition = (eb: ExpressionBuilder<Tables, 'memory'>) => Expression<SqlBool>;

const HEAD_BYTES = 512;
const LAST_DATE = Date.UTC(9999, 11, 31);

export function createMemoryStore(database: Database): MemoryStore {
  return {
    async put(address, { key, data, source }, ttlSeconds) {
      const now = Date.now();
      const expiry =
        ttlSeconds === null ? null : Math.min(now + Math.ceil(ttlSeconds * 1000), LAST_DATE);
      const entry: MemoryEntry = {
        key,
        data,
        source,
        storedAt: new Date(now).toISOString(),
        expiresAt: expiry === null ? null : new Date(expiry).toISOString(),
      };
      const value = { source, expires_at: expiry, body: JSON.stringify(entry) };
      const sortKey = sortKeyOf(key);
      const place = { ...columnsOf(address), key: keyOf(key) };
      await database.write(({ db }) =>
        db
          .insertInto('memory')
          .values({ ...place, ...value, sort_key: sortKey, sort_head: headOf(sortKey) })
          .onConflict((on) => on.columns(['owner', 'namespace', 'key']).doUpdateSet(value))
          .execute(),
      );
      return entry;
    },

    async get(address, key) {
      const row = await database.read((db) =>
        db
          .selectFrom('memory')
          .select('body')
          .where(unexpiredAt(address))
          .where('key', '=', keyOf(key))
          .executeTakeFirst(),
      );
      return row && (JSON.parse(row.body) as MemoryEntry);
    },

    async list(address, { prefix, afterKey, source, limit }) {
      const rows = await database.read((db) => {
        let query = db.selectFrom('memory').select('body').where(unexpiredAt(address));
        if (source) query = query.where('source', '=', source);
        if (prefix) query = query.where(startsWith(sortKeyOf(prefix)));
        if (afterKey !== undefined) {
          const after = sortKeyOf(afterKey);
          query = query.where('sort_head', '>=', headOf(after)).where('sort_key', '>', after);
        }
        return query.orderBy('sort_head').orderBy('sort_key').limit(limit).execute();
      });
      return rows.map((row) => JSON.parse(row.body) as MemoryEntry);
    },

    async delete(address, key) {
      const { numDeletedRows } = await database.write(({ db }) =>
        db
          .deleteFrom('memory')
          .where(unexpiredAt(address))
          .where('key', '=', keyOf(key))
          .executeTakeFirstOrThrow(),
      );
      return numDeletedRows > 0;
    },

    async sweep() {
      const { numDeletedRows } = await database.write(({ db }) =>
        db.deleteFrom('memory').where('expires_at', '<=', Date.now()).executeTakeFirstOrThrow(),
      );
      return Number(numDeletedRows);
    },
  };
}

function columnsOf({ owner, namespace }: MemoryAddress): MemoryAddress {
  return { owner: keyOf(owner), namespace: keyOf(namespace) };
}

function headOf(sortKey: Buffer): Buffer {
  return sortKey.subarray(0, HEAD_BYTES);
}

function unexpiredAt(address: MemoryAddress): Condition {
  return (eb) =>
    eb.and([
      eb.and(columnsOf(address)),
      eb.or([eb('expires_at', 'is', null), eb('expires_at', '>', Date.now())]),
    ]);
}

function startsWith(prefix: Buffer): Condition {
  const head = headOf(prefix);
  const lastHead = Buffer.concat([head, Buffer.alloc(HEAD_BYTES - head.length, 0xff)]);
  return (eb) =>
    eb.and([
      eb.between('sort_head', head, lastHead),
      eb(eb.fn('substr', ['sort_key', eb.lit(1), eb.lit(prefix.length)]), '=', prefix),
    ]);
}
