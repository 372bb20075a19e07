import { sql } from 'kysely';
import type { TaskStore } from '../domain/ports/task-store';
import { LIVE_STATES } from '../domain/task';
import { countRuns } from './append-conditions';
import { readArtifactHashes, readArtifactNames } from './artifacts';
import type { Database } from './database';
import { EndedTasks } from './ended-tasks';
import { appendOnce, readEvents } from './event-log';
import { keyOf } from './keys';
import { findTwin, insertTask } from './task-creation';
import { listTasks } from './task-list';
import { columnsOf, findTask, lockTask, recordOf } from './task-rows';
import { assignRun, findTaskOfRun, hasRuns } from './task-runs';
import { readLaterMessages, readMessage, snapshotOf, viewOf } from './task-snapshots';

export function createTaskStore(database: Database): TaskStore {
  const ended = new EndedTasks(database);
  return {
    async create(task) {
      const record = await database.write((transaction) => insertTask(transaction, task));
      if (record) {
        return { task: { ...record, history: [task.message], artifacts: [] }, created: true };
      }
      const twin = await database.snapshot(async (db) => snapshotOf(db, await findTwin(db, task)));
      return { task: twin, created: false };
    },

    async get(caller, id, view = {}) {
      const known = await ended.find(caller, id);
      if (known) return viewOf(known, view);
      const task = await database.snapshot(async (db) => {
        const record = await findTask(db, id);
        return record?.caller === caller ? snapshotOf(db, record, view) : undefined;
      });
      const isWhole = view.historyLength === undefined && view.includeArtifacts !== false;
      if (task && isWhole) ended.offer(task);
      return task;
    },

    list: (caller, query) => database.snapshot((db) => listTasks(db, caller, query)),

    async countLive(caller) {
      const { total } = await database.read((db) =>
        db
          .selectFrom('tasks')
          .select((eb) => eb.fn.countAll<number>().as('total'))
          .where('caller', '=', keyOf(caller))
          .where('state', 'in', LIVE_STATES)
          .executeTakeFirstOrThrow(),
      );
      return total;
    },

    async hasDedupeKey(caller, dedupeKey) {
      const row = await database.read((db) =>
        db
          .selectFrom('tasks')
          .select('id')
          .where((eb) => eb.and({ caller: keyOf(caller), dedupe_key: keyOf(dedupeKey) }))
          .executeTakeFirst(),
      );
      return row !== undefined;
    },

    record: (id) => database.read((db) => findTask(db, id)),

    async listLive(afterId, limit) {
      const rows = await database.read((db) =>
        db
          .selectFrom('tasks')
          .selectAll()
          .where('live', '=', sql.lit(1))
          .where('id', '>', keyOf(afterId ?? ''))
          .orderBy('id')
          .limit(limit)
          .execute(),
      );
      return rows.map(recordOf);
    },

    message: (taskId, messageId) => database.read((db) => readMessage(db, taskId, messageId)),

    laterMessages: (taskId) => database.read((db) => readLaterMessages(db, taskId)),

    artifactNames: (taskId) => database.read((db) => readArtifactNames(db, taskId)),

    artifactHashes: (caller, taskId) => readArtifactHashes(database, caller, taskId),

    relabel: (taskId, change) =>
      database.write(async (transaction) => {
        const task = await lockTask(transaction, taskId);
        if (!task) return;
        const columns = columnsOf({ ...task, labels: change(task.labels) });
        await transaction.db.updateTable('tasks').set(columns).where('id', '=', task.id).execute();
      }),

    append: (taskId, key, events, condition) =>
      database.write((transaction) => appendOnce(transaction, taskId, key, events, condition)),

    async eventsAfter(taskId, seq, limit) {
      const page = await database.read((db) => readEvents(db, taskId, seq, limit));
      return page.map(({ event }) => event);
    },

    async taskOfRun(run, { findResetPoint, carry } = {}) {
      const known = await database.read((db) => findTaskOfRun(db, run));
      if (known) return known;
      const isFurther = await database.read((db) => hasRuns(db, run.workflowId));
      const point = isFurther ? await findResetPoint?.() : undefined;
      return database.write((transaction) => assignRun(transaction, run, { point, carry }));
    },

    countRuns: (taskId) => database.read((db) => countRuns(db, taskId)),
  };
}
