import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { openStore } from '../../../src/store';
import {
  artifact,
  chunk,
  createTask,
  never,
  range,
  seqsOf,
  silent,
  status,
  text,
  until,
} from './fixtures';
import { storeCases } from './store.cases';

const folder = mkdtempSync(join(tmpdir(), 'sparc-store-'));
const fresh = () => ({ file: join(folder, randomUUID(), 'sparc.db'), logger: silent });
afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe('the store on SQLite', () => storeCases(async () => fresh()));

const WRITER = `
  const [, entry, file, id, name] = process.argv;
  require(entry).openStore({ file, logger: console }).then(async ({ tasks }) => {
    const artifact = { artifactId: name, name, parts: [{ kind: 'text', text: 'x' }] };
    for (let n = 0; n < 5000; n++) {
      await tasks.append(id, name + n, [{ kind: 'artifact', artifact, append: true, lastChunk: false }]);
      await new Promise((done) => process.stdout.write('x', () => setTimeout(done)));
    }
  });`;

test('writers in other processes lose no acknowledged event when they are killed', async () => {
  const options = fresh();
  const store = await openStore(options);
  const task = await createTask(store);
  const following = seqsOf(store.feed.follow(task.id, 0, never()));
  const entry = require.resolve('#dist/src/store/index.js');
  const acknowledged = await Promise.all(
    ['a', 'b'].map(async (name) => {
      const child = spawn(process.execPath, ['-e', WRITER, entry, options.file, task.id, name]);
      let output = '';
      child.stdout.on('data', (data) => (output += data));
      const closed = once(child, 'close');
      await until(() => output.length >= 40).finally(() => child.kill('SIGKILL'));
      await closed;
      return { name, parts: [text(expect.stringContaining(output))] };
    }),
  );
  await task.append(status('completed'));
  const { seq, artifacts } = await task.read();
  expect(artifacts.sort((a, b) => a.name.localeCompare(b.name))).toMatchObject(acknowledged);
  expect(await following).toEqual(range(1, seq));
  await store.close();
});

test("a write waits for another process's lock, and reads go on meanwhile", async () => {
  const options = fresh();
  const store = await openStore(options);
  const task = await createTask(store);
  const rival = new Sqlite(options.file).exec('begin immediate');
  const writing = task.append(status('working'));
  await sleep(50);
  expect((await task.read()).seq).toBe(1);
  rival.exec('commit').close();
  expect(await writing).toBe('written');
  await store.close();
});

test("tasks that write at once share a commit, and one's fault fails no other", async () => {
  const options = fresh();
  const store = await openStore(options);
  const tasks = await Promise.all(range(1, 5).map(() => createTask(store)));
  const outside = new Sqlite(options.file, { readonly: true });
  const committed = () => outside.prepare('select count(*) from events').pluck().get();

  const seenOnceWritten = tasks.map((task) => task.append(chunk('a', 'x')).then(committed));
  expect(await Promise.all(seenOnceWritten)).toEqual([10, 10, 10, 10, 10]);

  const missing = artifact('b', { kind: 'stored', as: 'text', hash: '0'.repeat(64) });
  const writes = tasks.map((task, n) =>
    task.append(chunk('a', 'y'), ...(n === 2 ? [missing] : [])),
  );
  expect(await Promise.all(writes.map((write) => write.catch(({ message }) => message)))).toEqual([
    ...['written', 'written', expect.stringContaining('No content is stored')],
    ...['written', 'written'],
  ]);
  const texts = await Promise.all(
    tasks.map(async (task) => (await task.read()).artifacts[0]!.parts),
  );
  expect(texts).toEqual(['xy', 'xy', 'x', 'xy', 'xy'].map((it) => [text(it)]));

  const last = tasks[0]!.append(chunk('a', 'z'));
  await store.close();
  expect([await last, committed()]).toEqual(['written', 15]);
  outside.close();
});

test('the files, which hold tokens, are for their owner alone', async () => {
  const options = fresh();
  const store = await openStore(options);
  expect(['', '-wal'].map((end) => statSync(options.file + end).mode & 0o077)).toEqual([0, 0]);
  await store.close();
});

test("a newer release's database is refused with the cure", async () => {
  const options = fresh();
  await (await openStore(options)).close();
  new Sqlite(options.file).exec('insert into migrations values (999)').close();
  await expect(openStore(options)).rejects.toThrow('Upgrade durable-sparc');
});

test('a file that is no database is named and left as it is', async () => {
  const file = join(folder, 'notes.txt');
  writeFileSync(file, 'My notes. '.repeat(50));
  await expect(openStore({ file, logger: silent })).rejects.toThrow(`${file} is damaged`);
  await expect(openStore({ file: join(file, 'a.db'), logger: silent })).rejects.toThrow(
    'SPARC_DATA_DIR',
  );
  expect(readFileSync(file, 'utf8')).toBe('My notes. '.repeat(50));
});
