import { sql } from 'kysely';
import type { AppendCondition } from '../domain/ports/task-store';
import { isSettled, type TaskRecord } from '../domain/task';
import type { Db } from './database';
import { keyOf } from './keys';
import { prepared } from './prepared';

const selectReplyKey = prepared((db, { taskId, key }: { taskId: string; key: string }) =>
  db.selectFrom('replies').select('key').where('task_id', '=', taskId).where('key', '=', key),
);

const selectFinishedSince = prepared((db, at: { taskId: string; artifact: string; seq: number }) =>
  db
    .selectFrom('artifacts')
    .select('from_seq')
    .where('task_id', '=', at.taskId)
    .where('artifact', '=', at.artifact)
    .where('finished', '=', sql.lit(1))
    .where('from_seq', '>', at.seq),
);

const selectKeyBetween = prepared((db, at: { taskId: string; from: string; to: string }) =>
  db
    .selectFrom('appends')
    .select('key')
    .where('task_id', '=', at.taskId)
    .where('key', '>', at.from)
    .where('key', '<', at.to)
    .limit(1),
);

const selectRunCount = prepared((db, { taskId }: { taskId: string }) =>
  db
    .selectFrom('runs')
    .select((eb) => eb.fn.countAll<number>().as('total'))
    .where('task_id', '=', taskId),
);

const selectLaterRun = prepared((db, { taskId, runId }: { taskId: string; runId: string }) =>
  db
    .selectFrom('runs as own')
    .innerJoin('runs as other', 'other.task_id', 'own.task_id')
    .select('other.run_id')
    .where('own.task_id', '=', taskId)
    .where('own.run_id', '=', runId)
    .whereRef('other.number', '>', 'own.number'),
);

export async function countRuns(db: Db, taskId: string): Promise<number> {
  const [row] = await selectRunCount(db, { taskId: keyOf(taskId) });
  return row!.total;
}

/** The caller holds the task's row, so no other append falls between this answer and its own. */
export async function isMet(
  db: Db,
  task: TaskRecord,
  key: string,
  condition: AppendCondition,
): Promise<boolean> {
  const { runCount, latestRun, noReplyUnder, notFinishedSince, notWaiting, lastKeyUnder } =
    condition;
  const taskId = task.id;
  if (condition.seq !== undefined && condition.seq !== task.seq) return false;
  if (notWaiting && isSettled(task.status.state)) return false;
  if (runCount !== undefined && (await countRuns(db, taskId)) !== runCount) return false;
  if (latestRun !== undefined) {
    const [later] = await selectLaterRun(db, { taskId, runId: keyOf(latestRun) });
    if (later) return false;
  }
  if (noReplyUnder !== undefined) {
    const [reply] = await selectReplyKey(db, { taskId, key: keyOf(noReplyUnder) });
    if (reply) return false;
  }
  if (lastKeyUnder !== undefined) {
    // DEL sorts after each character that a key may hold.
    const [later] = await selectKeyBetween(db, { taskId, from: key, to: `${lastKeyUnder}\x7f` });
    if (later) return false;
  }
  if (!notFinishedSince) return true;
  const { artifactId, seq } = notFinishedSince;
  return (await selectFinishedSince(db, { taskId, artifact: keyOf(artifactId), seq })).length === 0;
}
