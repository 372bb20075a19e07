import type { AppendCondition } from '../domain/ports/task-store';
import type { Db } from './database';
import { keyOf } from './keys';
import { prepared } from './prepared';

const selectReplyKey = prepared((db, { taskId, key }: { taskId: string; key: string }) =>
  db.selectFrom('replies').select('key').where('task_id', '=', taskId).where('key', '=', key),
);

export async function countRuns(db: Db, taskId: string): Promise<number> {
  const { total } = await db
    .selectFrom('runs')
    .select((eb) => eb.fn.countAll<number>().as('total'))
    .where('task_id', '=', keyOf(taskId))
    .executeTakeFirstOrThrow();
  return total;
}

/** The caller holds the task's row, so no other append falls between this answer and its own. */
export async function isMet(db: Db, taskId: string, condition: AppendCondition): Promise<boolean> {
  if ('runCount' in condition) return (await countRuns(db, taskId)) === condition.runCount;
  return (await selectReplyKey(db, { taskId, key: keyOf(condition.noReplyUnder) })).length === 0;
}
