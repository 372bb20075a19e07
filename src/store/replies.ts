import type { Json } from '../domain/json';
import type { ReplyStore } from '../domain/ports/store';
import type { Database } from './database';
import { keyOf } from './keys';
import { prepared } from './prepared';

const selectReply = prepared((db, { taskId, key }: { taskId: string; key: string }) =>
  db.selectFrom('replies').select('body').where('task_id', '=', taskId).where('key', '=', key),
);

export function createReplyStore(database: Database): ReplyStore {
  return {
    async get(taskId, key) {
      const place = { taskId: keyOf(taskId), key: keyOf(key) };
      const [row] = await database.read((db) => selectReply(db, place));
      return row && (JSON.parse(row.body) as Json);
    },
    async put(taskId, key, reply) {
      const row = await database.write(({ db }) =>
        db
          .insertInto('replies')
          .values({ task_id: keyOf(taskId), key: keyOf(key), body: JSON.stringify(reply) })
          // An update that changes nothing, so that the first reply is returned.
          .onConflict((on) => on.columns(['task_id', 'key']).doUpdateSet({ key: keyOf(key) }))
          .returning('body')
          .executeTakeFirstOrThrow(),
      );
      return JSON.parse(row.body) as Json;
    },
  };
}
