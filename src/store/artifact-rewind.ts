// Temporal's Reset takes a workflow back to a point in its history. Its artifacts go back with it.
import { isDeepStrictEqual } from 'node:util';
import type { ResetPoint } from '../domain/ports/task-store';
import type { LoggedChange } from './artifacts';
import type { Db } from './database';
import { keyOf } from './keys';

/** By artifact id, the changes that make up each. */
type Artifacts = Map<string, LoggedChange[]>;

/**
 * What the last run before the point began with, and what its ended activities added.
 * Undefined if none of those runs ever reached the store.
 */
export async function artifactsAt(
  db: Db,
  workflowId: string,
  point: ResetPoint,
): Promise<Artifacts | undefined> {
  for (const { runId, ended } of point.toReversed()) {
    const run = await db
      .selectFrom('runs')
      .selectAll()
      .where((eb) => eb.and({ workflow_id: workflowId, run_id: keyOf(runId) }))
      .executeTakeFirst();
    if (!run) continue;
    const stands = ({ by }: LoggedChange, seq: number): boolean =>
      seq <= run.after_seq || !by || (by.runId === runId && ended.has(by.activityId));
    return artifactsOf(db, run.task_id, stands);
  }
  return undefined;
}

/** As the task's log leaves them, counting only the changes that `stands` accepts. */
export async function artifactsOf(
  db: Db,
  taskId: string,
  stands: (change: LoggedChange, seq: number) => boolean = () => true,
): Promise<Artifacts> {
  const rows = await db
    .selectFrom('events')
    .select(['seq', 'body'])
    .where('task_id', '=', taskId)
    .where('artifact', 'is not', null)
    .orderBy('seq')
    .execute();
  const artifacts: Artifacts = new Map();
  for (const { seq, body } of rows) {
    const change = JSON.parse(body) as LoggedChange;
    if (!stands(change, seq)) continue;
    const { artifactId } = change.artifact;
    const chunks = artifacts.get(artifactId);
    if (change.withdraw) artifacts.delete(artifactId);
    else if (change.append && chunks) chunks.push(change);
    else artifacts.set(artifactId, [{ ...change, append: false }]);
  }
  return artifacts;
}

/** For the successor of an ended task. `carry` is as in `RunOrigin`. */
export function carriedChanges(artifacts: Artifacts, carry?: string[]): LoggedChange[] {
  const isCarried = ({ by, artifact }: LoggedChange): boolean =>
    by !== undefined || (carry?.includes(artifact.name) ?? true);
  return [...artifacts.values()].filter((changes) => changes.some(isCarried)).flat();
}

/** For a live task, whose log can only grow: each artifact that has moved on is written again. */
export function changesBetween(now: Artifacts, wanted: Artifacts, runId: string): LoggedChange[] {
  const withdrawn = [...now].flatMap(([id, [first]]) => (wanted.has(id) ? [] : withdrawal(first!)));
  const restored = [...wanted].flatMap(([id, changes]) =>
    isDeepStrictEqual(changes, now.get(id)) ? [] : changes,
  );
  // Under their first writer's name, a later Reset of that run would count them twice.
  const by = { runId, activityId: 'reset' };
  return [...withdrawn, ...restored].map((change) => ({ ...change, by }));
}

function withdrawal({ artifact: { artifactId, name, metadata } }: LoggedChange): LoggedChange {
  const parts = [{ kind: 'text' as const, text: 'Withdrawn: the task was reset.\n' }];
  const artifact = { artifactId, name, parts, metadata: { ...metadata, withdrawn: true } };
  return { kind: 'artifact', artifact, append: false, lastChunk: true, withdraw: true };
}
