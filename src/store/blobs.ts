import { PermanentError } from '../domain/errors';
import type { BlobStore } from '../domain/ports/store';
import type { Database, Db } from './database';
import { keyOf, sha256 } from './keys';

export function createBlobStore(database: Database): BlobStore {
  const read = (caller: string, hash: string): Promise<Buffer> =>
    database.read((db) => readBlob(db, caller, hash));
  return {
    put: (caller, content) => database.write(({ db }) => putBlob(db, caller, Buffer.from(content))),
    read,
    readText: async (caller, hash) => (await read(caller, hash)).toString(),
  };
}

export async function putBlob(db: Db, caller: string, content: Buffer): Promise<string> {
  const hash = sha256(content);
  await db
    .insertInto('blobs')
    .values({ caller: keyOf(caller), hash, size: content.length, stored_at: Date.now(), content })
    .onConflict((conflict) => conflict.doNothing())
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
