import { randomUUID } from 'node:crypto';
import Sqlite from 'better-sqlite3';
import { CHUNK_CODE, CHUNK_REQUEST } from '../../test/support/scripted-model';
import { built } from './built';

const { openStore } = built<typeof import('../../src/store')>('store/index');

const CALLER = 'anonymous';
const TABLES = ['tasks', 'events', 'messages', 'artifacts'];

async function storeOne(file: string): Promise<string> {
  const store = await openStore({ file, logger: console });
  const id = randomUUID();
  const message = (role: 'user' | 'agent', text: string) => ({
    messageId: randomUUID(),
    role,
    parts: [{ kind: 'text' as const, text }],
  });
  await store.tasks.create({
    ...{ id, contextId: id, caller: CALLER, skill: 'coder', workflowType: 'stored', options: {} },
    labels: { agentType: 'coder', phase: 'completion' },
    message: message('user', CHUNK_REQUEST),
  });
  const name = 'implementation.ts';
  const artifact = { artifactId: name, name, parts: message('agent', CHUNK_CODE).parts };
  const ending = { message: message('agent', 'Done.'), timestamp: new Date().toISOString() };
  await store.tasks.append(id, 'end', [
    { kind: 'artifact', artifact, append: false, lastChunk: true },
    { kind: 'status', status: { state: 'completed', ...ending } },
  ]);
  await store.close();
  return id;
}

/**
 * Fills a database with one caller's completed tasks, and gives their ids in random order. The
 * store writes one and SQL copies its rows, since running them all would take an hour.
 */
export async function storeTasks(file: string, count: number): Promise<string[]> {
  const first = await storeOne(file);
  const ids = Array.from({ length: count - 1 }, () => randomUUID());
  const db = new Sqlite(file);
  db.pragma('cache_size = -500000');
  const copyOf = (column: string, type: string): string => {
    if (column === 'position') return 'null';
    if (column === 'status_at') return 'status_at - copies.key - 1';
    return /text/i.test(type) ? `replace(t.${column}, @first, copies.value)` : `t.${column}`;
  };
  db.transaction(() => {
    for (const table of TABLES) {
      const columns = db.pragma(`table_info(${table})`) as { name: string; type: string }[];
      db.prepare(
        `insert into ${table} select ${columns.map(({ name, type }) => copyOf(name, type)).join()}
         from json_each(@ids) as copies cross join ${table} as t
         where t.${table === 'tasks' ? 'id' : 'task_id'} = @first`,
      ).run({ first, ids: JSON.stringify(ids) });
    }
  })();
  db.close();
  return [first, ...ids];
}
