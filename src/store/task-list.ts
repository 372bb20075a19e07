import { PermanentError } from '../domain/errors';
import { InvalidPageTokenError, type TaskPage, type TaskQuery } from '../domain/ports/task-store';
import type { Task } from '../domain/task';
import type { Db } from './database';
import { keyOf } from './keys';
import type { TaskRow } from './schema';
import { countTasks } from './task-counts';
import { recordOf } from './task-rows';
import { snapshotOf } from './task-snapshots';

type Position = Pick<TaskRow, 'status_at' | 'id'>;

export async function listTasks(db: Db, caller: string, query: TaskQuery): Promise<TaskPage> {
  const { state, contextId, agentType, phase, statusSince, pageToken, limit } = query;
  const after = pageToken ? positionOf(pageToken) : undefined;
  let matches = db.selectFrom('tasks').where('caller', '=', keyOf(caller));
  if (state !== undefined) matches = matches.where('state', '=', state);
  if (contextId !== undefined) matches = matches.where('context', '=', keyOf(contextId));
  if (agentType !== undefined) matches = matches.where('agent_type', '=', keyOf(agentType));
  if (phase !== undefined) matches = matches.where('phase', '=', keyOf(phase));
  if (statusSince !== undefined) matches = matches.where('status_at', '>=', timeOf(statusSince));

  const count = matches.select((eb) => eb.fn.countAll<number>().as('total'));
  const total =
    contextId === undefined && statusSince === undefined
      ? await countTasks(db, caller, query)
      : (await count.executeTakeFirstOrThrow()).total;
  if (after) {
    matches = matches.where((eb) =>
      eb(eb.refTuple('status_at', 'id'), '<', eb.tuple(after.status_at, after.id)),
    );
  }
  const rows = await matches
    .selectAll()
    .orderBy('status_at', 'desc')
    .orderBy('id', 'desc')
    .limit(limit + 1)
    .execute();

  const tasks: Task[] = [];
  for (const row of rows.slice(0, limit)) tasks.push(await snapshotOf(db, recordOf(row), query));
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { tasks, total, ...(last && { nextPageToken: tokenOf(last) }) };
}

function timeOf(timestamp: string): number {
  const time = Date.parse(timestamp);
  if (Number.isNaN(time)) throw new PermanentError('The time filter must be in ISO 8601.');
  return time;
}

function tokenOf({ status_at, id }: Position): string {
  return Buffer.from(`${status_at}:${id}`).toString('base64url');
}

function positionOf(token: string): Position {
  const text = Buffer.from(token, 'base64url').toString();
  const [, time, id] = /^(\d{1,15}):([ -~]{1,200})$/.exec(text) ?? [];
  const position = id === undefined ? undefined : { status_at: Number(time), id };
  if (position && tokenOf(position) === token) return position;
  throw new InvalidPageTokenError(
    'The page token is not valid. Send the nextPageToken of the page before, or none.',
  );
}
