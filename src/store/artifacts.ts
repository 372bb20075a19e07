import type { Artifact, Part, StoredPart, ArtifactHashes } from '../domain/content';
import type { ArtifactChange } from '../domain/events';
import type { TaskRecord } from '../domain/task';
import { putBlob } from './blobs';
import type { Database, Db, LoggedEvent } from './database';
import { keyOf } from './keys';
import { insertEvent, selectArtifact, upsertArtifact } from './log-queries';
import { appendChunk, contentOf, resolveParts } from './parts';

export type LoggedChange = ArtifactChange<Part | StoredPart>;
type Place = { task_id: string; artifact: string };
type Owner = Pick<TaskRecord, 'id' | 'caller'>;

/** Chunks past this size are not joined into a blob, so that streaming them takes flat memory. */
const MOST_JOINED = 4 * 1024 * 1024;
/** Up to this size they are joined later, if a task asks for the artifact. */
const MOST_JOINED_ON_DEMAND = 128 * 1024 * 1024;
const CHUNKS_AT_ONCE = 16;

/** Writes the change as event `seq`. Only a last chunk reads the chunks before it. */
export async function writeArtifact(
  db: Db,
  task: Owner,
  seq: number,
  change: LoggedChange,
): Promise<LoggedEvent> {
  const place = { task_id: task.id, artifact: keyOf(change.artifact.artifactId) };
  const [existing] = await selectArtifact(db, place);
  const append = change.append && existing !== undefined;
  // Resolving now refuses a bad reference, which would otherwise fail every later read.
  const resolved = await resolveParts(db, task.caller, change.artifact);
  const body = JSON.stringify({ ...change, append });
  const namesBlobs = change.artifact.parts.some(({ kind }) => kind === 'stored');
  const size = (namesBlobs ? JSON.stringify(resolved) : body).length;
  await insertEvent(db, { ...place, seq, size, body });

  if (change.withdraw) {
    await db
      .deleteFrom('artifacts')
      .where((eb) => eb.and(place))
      .execute();
    return { seq, size, body };
  }

  const fromSeq = append ? existing.from_seq : seq;
  const joins = append && change.lastChunk && (await sizeOf(db, place, fromSeq)) <= MOST_JOINED;
  const [joined] = joins ? await readArtifacts(db, task, place.artifact) : [];
  const whole = append ? joined : change.artifact;
  const state = {
    from_seq: fromSeq,
    finished: change.lastChunk ? (1 as const) : (0 as const),
    name: JSON.stringify((whole ?? resolved).name),
    hash: change.lastChunk && whole ? await hashOf(db, task.caller, whole) : null,
  };
  const isMidway = append && !existing.finished && !state.finished && existing.name === state.name;
  if (!isMidway) await upsertArtifact(db, { ...place, ...state, first_seq: seq });
  return { seq, size, body };
}

async function sizeOf(db: Db, place: Place, fromSeq: number): Promise<number> {
  const { size } = await db
    .selectFrom('events')
    .select((eb) => eb.fn.sum('size').as('size'))
    .where((eb) => eb.and(place))
    .where('seq', '>=', fromSeq)
    .executeTakeFirstOrThrow();
  return Number(size);
}

async function hashOf(
  db: Db,
  caller: string,
  { parts }: LoggedChange['artifact'],
): Promise<string | null> {
  const [part] = parts;
  if (!part || parts.length > 1) return null;
  if (part.kind === 'stored') return part.hash;
  const content = contentOf(part);
  return content ? putBlob(db, caller, content) : null;
}

/** The changes that make up the task's present artifacts, artifact by artifact. */
async function readChanges(db: Db, taskId: string, key?: string): Promise<LoggedChange[]> {
  let query = db
    .selectFrom('artifacts')
    .innerJoin('events', (join) =>
      join
        .onRef('events.task_id', '=', 'artifacts.task_id')
        .onRef('events.artifact', '=', 'artifacts.artifact')
        .onRef('events.seq', '>=', 'artifacts.from_seq'),
    )
    .select('events.body')
    .where('artifacts.task_id', '=', taskId);
  if (key !== undefined) query = query.where('artifacts.artifact', '=', key);
  const rows = await query.orderBy('artifacts.first_seq').orderBy('events.seq').execute();
  return rows.map((row) => JSON.parse(row.body) as LoggedChange);
}

export async function readArtifacts(db: Db, task: Owner, key?: string): Promise<Artifact[]> {
  const artifacts: Artifact[] = [];
  for (const change of await readChanges(db, task.id, key)) {
    const artifact = await resolveParts(db, task.caller, change.artifact);
    const whole = artifacts.at(-1);
    if (change.append && whole) appendChunk(whole, artifact);
    else artifacts.push(artifact);
  }
  return artifacts;
}

export async function readArtifactNames(db: Db, taskId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('artifacts')
    .select('name')
    .where('task_id', '=', keyOf(taskId))
    .orderBy('first_seq')
    .execute();
  return rows.map(({ name }) => JSON.parse(name) as string);
}

export async function readArtifactHashes(
  database: Database,
  caller: string,
  taskId: string,
): Promise<ArtifactHashes> {
  const rows = await database.read((db) =>
    db
      .selectFrom('artifacts')
      .innerJoin('tasks', 'tasks.id', 'artifacts.task_id')
      .select(['task_id', 'artifact', 'from_seq', 'name', 'hash'])
      .where('tasks.id', '=', keyOf(taskId))
      .where('tasks.caller', '=', keyOf(caller))
      .where('finished', '=', 1)
      .orderBy('first_seq')
      .execute(),
  );
  const named: [string, string][] = [];
  for (const { task_id, artifact, from_seq, name, hash } of rows) {
    const found = hash ?? (await joinLarge(database, caller, { task_id, artifact }, from_seq));
    if (found !== null) named.push([JSON.parse(name) as string, found]);
  }
  return Object.fromEntries(named);
}

/** Gives a hash to an artifact that was too large to join as it was streamed. */
async function joinLarge(
  database: Database,
  caller: string,
  place: Place,
  fromSeq: number,
): Promise<string | null> {
  const found = await database.snapshot(async (db) => {
    const size = await sizeOf(db, place, fromSeq);
    const isDue = size > MOST_JOINED && size <= MOST_JOINED_ON_DEMAND;
    return isDue ? readIfOnePart(db, caller, place, fromSeq) : undefined;
  });
  if (!found) return null;
  return database.write(async ({ db }) => {
    const hash = await hashOf(db, caller, found.whole);
    // A live task may have added to it meanwhile.
    const later = db
      .selectFrom('events')
      .select('seq')
      .where((eb) => eb.and(place))
      .where('seq', '>', found.lastSeq);
    await db
      .updateTable('artifacts')
      .set({ hash })
      .where((eb) => eb.and([eb.and(place), eb.not(eb.exists(later))]))
      .execute();
    return hash;
  });
}

async function readIfOnePart(
  db: Db,
  caller: string,
  place: Place,
  fromSeq: number,
): Promise<{ whole: Artifact; lastSeq: number } | undefined> {
  let whole: Artifact | undefined;
  for (let lastSeq = fromSeq - 1; ;) {
    const page = await db
      .selectFrom('events')
      .select(['seq', 'body'])
      .where((eb) => eb.and(place))
      .where('seq', '>', lastSeq)
      .orderBy('seq')
      .limit(CHUNKS_AT_ONCE)
      .execute();
    if (page.length === 0) return whole && { whole, lastSeq };
    for (const { seq, body } of page) {
      const chunk = await resolveParts(db, caller, (JSON.parse(body) as LoggedChange).artifact);
      if (whole) appendChunk(whole, chunk);
      else whole = chunk;
      if (whole.parts.length > 1) return undefined;
      lastSeq = seq;
    }
  }
}
