import { PermanentError } from '../domain/errors';
import type { BlobStore } from '../domain/ports/store';
import type { Database, Db } from './database';
import { addHolds, type Holder } from './holds';
import { keyOf, sha256 } from './keys';

export function createBlobStore(database: Database, holder: Holder): BlobStore {
  const read = (caller: string, hash: string): Promise<Buffer> =>
    database.read((db) => readBlob(db, caller, hash));
  return {
    put(caller, content) {
      const workflowId = holder();
      return database.write(async ({ db }) => {
        const hash = await putBlob(db, caller, Buffer.from(content));
        if (workflowId !== undefined) await addHolds(db, workflowId, caller, [hash]);
        return hash;
      });
    },
    read,
    readText: async (caller, hash) => (await read(caller, hash)).toString(),
  };
}

export async function putBlob(db: Db, caller: string, content: Buffer): Promise<string> {
  const hash = sha256(content);
  await db
    .insertInto('blobs')
    .values({ caller: keyOf(caller), hash, size: content.length, stored_at: Date.now(), content })
    // Old content that is stored again is new to retention.
    .onConflict((on) => on.columns(['caller', 'hash']).doUpdateSet({ stored_at: Date.now() }))
    .execute();
  return hash;
}

export async function readBlob(db: Db, caller: string, hash: string): Promise<Buffer> {
  const row = await db
    .selectFrom('blobs')
    .select('content')
    .where('caller', '=', keyOf(caller))
    .where('hash', '=', keyOf(hash))
    .executeTakeFirst();
  if (row) return row.content;
  throw new PermanentError(
    `No content is stored under the hash ${keyOf(hash)} for this caller. Store it first.`,
  );
}
