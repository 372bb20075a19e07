import { sql } from 'kysely';
import { PermanentError } from '../domain/errors';
import type { PushStore } from '../domain/ports/push-store';
import type { Database, Db } from './database';
import { keyOf } from './keys';
import { Seal, type SealOptions } from './seal';
import { bodyOf, configOf, sealStoredWebhooks, type Body } from './sealed-webhooks';
import { lockTask } from './task-rows';

/** Seals the webhooks that are stored in the clear or under an earlier key, and gives the store. */
export async function openPushStore(database: Database, options: SealOptions): Promise<PushStore> {
  const seal = await Seal.of(database, options);
  await sealStoredWebhooks(database, seal, options.logger);
  return createPushStore(database, seal);
}

function createPushStore(database: Database, seal: Seal): PushStore {
  return {
    put: (config, afterSeq, most = Infinity) =>
      database.write(async (transaction) => {
        const { db } = transaction;
        const task = await lockTask(transaction, config.taskId);
        if (task?.caller !== config.caller) {
          throw new PermanentError('A webhook needs a task of the same caller.');
        }
        const body = bodyOf(config, seal);
        const place = { task_id: task.id, id: keyOf(config.id), caller: keyOf(config.caller) };
        const known = await db
          .selectFrom('webhooks')
          .select('id')
          .where('task_id', '=', task.id)
          .execute();
        if (known.length >= most && !known.some(({ id }) => id === place.id)) return false;
        await db
          .insertInto('webhooks')
          .values({ ...place, created_at: Date.now(), delivered_seq: afterSeq, done: 0, body })
          .onConflict((on) => on.columns(['task_id', 'id']).doUpdateSet({ body }))
          .execute();
        await retireIfDone(db, task.id, place.id);
        transaction.announce(task.id, []);
        return true;
      }),

    async get(caller, taskId, id) {
      const row = await database.read((db) =>
        db
          .selectFrom('webhooks')
          .select(['body', 'delivered_seq'])
          .where((eb) => eb.and({ task_id: keyOf(taskId), id: keyOf(id), caller: keyOf(caller) }))
          .executeTakeFirst(),
      );
      return row && { ...configOf(row.body, seal), deliveredSeq: row.delivered_seq };
    },

    async list(caller, taskId) {
      const rows = await database.read((db) =>
        db
          .selectFrom('webhooks')
          .select('body')
          .where((eb) => eb.and({ task_id: keyOf(taskId), caller: keyOf(caller) }))
          .orderBy('created_at')
          .orderBy('id')
          .execute(),
      );
      return rows.map((row) => configOf(row.body, seal));
    },

    async delete(caller, taskId, id) {
      const { numDeletedRows } = await database.write(({ db }) =>
        db
          .deleteFrom('webhooks')
          .where((eb) => eb.and({ task_id: keyOf(taskId), id: keyOf(id), caller: keyOf(caller) }))
          .executeTakeFirstOrThrow(),
      );
      return numDeletedRows > 0;
    },

    advance: (taskId, id, seq) =>
      database.write(async ({ db }) => {
        await db
          .updateTable('webhooks')
          .set({ delivered_seq: seq })
          .where((eb) => eb.and({ task_id: keyOf(taskId), id: keyOf(id) }))
          .where('delivered_seq', '<', seq)
          .execute();
        await retireIfDone(db, keyOf(taskId), keyOf(id));
      }),

    async behind(taskId) {
      const rows = await database.read((db) => {
        const query = db
          .selectFrom('webhooks')
          .select('body')
          .where('done', '=', sql.lit(0))
          .where('delivered_seq', '<', (eb) =>
            eb.selectFrom('tasks').select('seq').whereRef('tasks.id', '=', 'webhooks.task_id'),
          );
        return (
          taskId === undefined ? query : query.where('task_id', '=', keyOf(taskId))
        ).execute();
      });
      return rows
        .map((row) => JSON.parse(row.body) as Body)
        .map(({ caller, taskId, id }) => ({ caller, taskId, id }));
    },
  };
}

async function retireIfDone(db: Db, taskId: string, id: string): Promise<void> {
  await db
    .updateTable('webhooks')
    .set({ done: 1 })
    .where((eb) => eb.and({ task_id: taskId, id }))
    .where('delivered_seq', '>=', (eb) =>
      eb.selectFrom('tasks').select('seq').where('tasks.id', '=', taskId).where('live', '=', 0),
    )
    .execute();
}
