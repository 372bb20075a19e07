import { randomUUID } from 'node:crypto';
import type { WorkflowRun } from '../domain/ports/task-store';
import { hasEnded, type TaskRecord } from '../domain/task';
import { readChanges } from './artifacts';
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

export async function assignRun(
  transaction: Transaction,
  run: WorkflowRun,
  carry?: string[],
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
  const earlierRun = db.selectFrom('runs').select('run_id').where('task_id', '=', latest.id);
  const isReset = hasEnded(latest.status.state) && (await earlierRun.executeTakeFirst());
  const task = isReset
    ? await openSuccessor(transaction, latest, row.generation + 1, carry)
    : latest;
  await db
    .insertInto('runs')
    .values({ workflow_id: run.workflowId, run_id: keyOf(run.runId), task_id: task.id })
    .execute();
  return task;
}

async function openSuccessor(
  transaction: Transaction,
  ended: TaskRecord,
  generation: number,
  carry?: string[],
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

  const changes = await readChanges(db, ended.id);
  const carried = new Set(
    changes
      .filter(
        ({ artifact, fromActivity }) => fromActivity || (carry?.includes(artifact.name) ?? true),
      )
      .map(({ artifact }) => artifact.artifactId),
  );
  const events = changes.filter(({ artifact }) => carried.has(artifact.artifactId));
  return writeEvents(transaction, successor, events);
}
