import { PermanentError } from '../domain/errors';
import type { BlobStore } from '../domain/ports/store';
import type { Database, Db } from './database';
import { addHolds, type Holder } from './holds';
import { keyOf, sha256 } from './keys';
import { prepared } from './prepared';
import type { Tables } from './schema';

type Blob = Tables['blobs'];

const upsertBlob = prepared((db, { caller, hash, size, stored_at, content }: Blob) =>
  db
    .insertInto('blobs')
    .values({ caller, hash, size, stored_at, content })
    // Old content that is stored again is new to retention.
    .onConflict((on) => on.columns(['caller', 'hash']).doUpdateSet({ stored_at })),
);

const selectBlob = prepared((db, { caller, hash }: Pick<Blob, 'caller' | 'hash'>) =>
  db.selectFrom('blobs').select('content').where('caller', '=', caller).where('hash', '=', hash),
);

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
  const row = { caller: keyOf(caller), hash, size: content.length, stored_at: Date.now(), content };
  await upsertBlob(db, row);
  return hash;
}

export async function readBlob(db: Db, caller: string, hash: string): Promise<Buffer> {
  const [row] = await selectBlob(db, { caller: keyOf(caller), hash: keyOf(hash) });
  if (row) return row.content;
  throw new PermanentError(
    `No content is stored under the hash ${keyOf(hash)} for this caller. Store it first.`,
  );
}
