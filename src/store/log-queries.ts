// The queries that every event of a task costs, to write it and to read it.
import type { SelectQueryBuilder } from 'kysely';
import type { Db } from './database';
import { prepared } from './prepared';
import type { Tables, TaskRow } from './schema';
import type { MutableColumns } from './task-rows';

type Progress = Pick<TaskRow, 'id' | 'seq'>;
type Place = Pick<Tables['artifacts'], 'task_id' | 'artifact'>;

interface Stretch {
  taskId: string;
  after: number;
  limit: number;
}

export const selectAppend = prepared((db, { task_id, key }: Tables['appends']) =>
  db.selectFrom('appends').select('key').where('task_id', '=', task_id).where('key', '=', key),
);

export const insertAppendIfNew = prepared((db, { task_id, key }: Tables['appends']) =>
  db
    .insertInto('appends')
    .values({ task_id, key })
    .onConflict((on) => on.doNothing())
    .returning('key'),
);

export const insertEvent = prepared(
  (db, { task_id, seq, artifact, size, body }: Tables['events']) =>
    db.insertInto('events').values({ task_id, seq, artifact, size, body }),
);

export const insertMessage = prepared(
  (db, { task_id, seq, message_id, body }: Tables['messages']) =>
    db.insertInto('messages').values({ task_id, seq, message_id, body }),
);

export const updateSeq = prepared((db, { id, seq }: Progress) =>
  db.updateTable('tasks').set({ seq }).where('id', '=', id),
);

export const updateMutable = prepared((db, row: Progress & Pick<TaskRow, MutableColumns>) => {
  const { id, seq, live, state, status_at, agent_type, phase, standing } = row;
  const columns = { seq, live, state, status_at, agent_type, phase, standing };
  return db.updateTable('tasks').set(columns).where('id', '=', id);
});

export const selectArtifact = prepared((db, { task_id, artifact }: Place) =>
  db
    .selectFrom('artifacts')
    .select(['from_seq', 'finished', 'name'])
    .where('task_id', '=', task_id)
    .where('artifact', '=', artifact),
);

export const upsertArtifact = prepared((db, row: Tables['artifacts']) => {
  const { task_id, artifact, first_seq, from_seq, finished, name, hash } = row;
  const state = { from_seq, finished, name, hash };
  return db
    .insertInto('artifacts')
    .values({ task_id, artifact, first_seq, ...state })
    .onConflict((on) => on.columns(['task_id', 'artifact']).doUpdateSet(state));
});

function eventsIn(db: Db, stretch: Stretch): SelectQueryBuilder<Tables, 'events', object> {
  return db
    .selectFrom('events')
    .where('task_id', '=', stretch.taskId)
    .where('seq', '>', stretch.after)
    .orderBy('seq')
    .limit(stretch.limit);
}

export const selectEventSizes = prepared((db, stretch: Stretch) =>
  eventsIn(db, stretch).select('size'),
);

export const selectEvents = prepared((db, stretch: Stretch) =>
  eventsIn(db, stretch).select(['seq', 'size', 'body']),
);
