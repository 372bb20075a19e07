import { randomUUID } from 'node:crypto';
import type { ResetPoint, WorkflowRun } from '../domain/ports/task-store';
import { hasEnded, type TaskRecord } from '../domain/task';
import { countRuns } from './append-conditions';
import { artifactsAt, artifactsOf, carriedChanges, changesBetween } from './artifact-rewind';
import type { LoggedChange } from './artifacts';
import type { Db, Transaction } from './database';
import { readEvents, writeEvents } from './event-log';
import { keyOf } from './keys';
import { prepared } from './prepared';
import { insertTask } from './task-creation';
import { lockTask, recordOf } from './task-rows';
import { readMessage } from './task-snapshots';
import { copyTranscript } from './transcripts';

const selectTaskOfRun = prepared((db, { workflowId, runId }: WorkflowRun) =>
  db
    .selectFrom('runs')
    .innerJoin('tasks', 'tasks.id', 'runs.task_id')
    .selectAll('tasks')
    .where('runs.workflow_id', '=', workflowId)
    .where('runs.run_id', '=', runId),
);

export async function findTaskOfRun(db: Db, run: WorkflowRun): Promise<TaskRecord | undefined> {
  const keys = { workflowId: keyOf(run.workflowId), runId: keyOf(run.runId) };
  const [row] = await selectTaskOfRun(db, keys);
  return row && recordOf(row);
}

const selectAnyRun = prepared((db, { workflowId }: { workflowId: string }) =>
  db.selectFrom('runs').select('run_id').where('workflow_id', '=', workflowId).limit(1),
);

export async function hasRuns(db: Db, workflowId: string): Promise<boolean> {
  return (await selectAnyRun(db, { workflowId: keyOf(workflowId) })).length > 0;
}

export async function assignRun(
  transaction: Transaction,
  run: WorkflowRun,
  { point, carry }: { point?: ResetPoint; carry?: string[] },
): Promise<TaskRecord | undefined> {
  const { db, locksRows } = transaction;
  // The workflow's first task is the lock for all of its runs.
  if (!(await lockTask(transaction, run.workflowId))) return undefined;
  const known = await findTaskOfRun(db, run);
  if (known) return known;

  const newest = db
    .selectFrom('tasks')
    .selectAll()
    .where('workflow_id', '=', run.workflowId)
    .orderBy('generation', 'desc')
    .limit(1);
  // A successor is ended under its own lock, and must not end between this look and its new run.
  const row = await (locksRows ? newest.forNoKeyUpdate() : newest).executeTakeFirst();
  if (!row) return undefined;
  const latest = recordOf(row);
  let earlierRuns = await countRuns(db, latest.id);
  let task = latest;
  const wanted = point && (await artifactsAt(db, run.workflowId, point));
  if (hasEnded(latest.status.state) && earlierRuns > 0) {
    const carried = carriedChanges(wanted ?? (await artifactsOf(db, latest.id)), carry);
    task = await openSuccessor(transaction, latest, row.generation + 1, carried);
    earlierRuns = 0;
  } else if (wanted) {
    const changes = changesBetween(await artifactsOf(db, latest.id), wanted, run.runId);
    task = await writeEvents(transaction, latest, changes);
  }
  const place = { task_id: task.id, number: earlierRuns + 1, after_seq: task.seq };
  await db
    .insertInto('runs')
    .values({ workflow_id: run.workflowId, run_id: keyOf(run.runId), ...place })
    .execute();
  return task;
}

async function openSuccessor(
  transaction: Transaction,
  ended: TaskRecord,
  generation: number,
  carried: LoggedChange[],
): Promise<TaskRecord> {
  const { db } = transaction;
  const id = randomUUID();
  const first = await readMessage(db, ended.id);
  const submitted = (await readEvents(db, ended.id, 0, 1))[0]?.event;
  if (!first || submitted?.kind !== 'status') throw new Error(`Task ${ended.id} has no beginning.`);
  const message = first.taskId === undefined ? first : { ...first, taskId: id };
  const successor = await insertTask(
    transaction,
    { ...ended, id, message, labels: submitted.labels ?? {}, predecessorId: ended.id },
    { workflowId: ended.workflowId, generation },
  );
  if (!successor) throw new Error(`Task ${ended.id} has a successor already.`);
  await copyTranscript(db, ended.id, id);
  return writeEvents(transaction, successor, carried);
}
