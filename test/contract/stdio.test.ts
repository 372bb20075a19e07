import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { cliFolder, until, type CliFolder } from '../e2e/cli-process';
import { sendParams } from '../support/protocol-server';
import { CHUNK_REQUEST, startScriptedModel, type ScriptedModel } from '../support/scripted-model';

const line = (id: unknown, method: string, params: object = {}) =>
  JSON.stringify({ jsonrpc: '2.0', id, method, params });
const parsed = (stdout: string) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((text) => JSON.parse(text));

let model: ScriptedModel;
let folder: CliFolder;
let session: ReturnType<typeof openSession>;
let settings: Record<string, string>;

/** Keeps its input open, and so holds the embedded stack that the other commands share. */
function openSession() {
  const child = spawn(process.execPath, [require.resolve('#dist/src/cli/main.js'), 'stdio'], {
    cwd: folder.path(),
    env: settings,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const received: any[] = [];
  createInterface({ input: child.stdout }).on('line', (text) => received.push(JSON.parse(text)));
  return {
    received,
    send: (...args: Parameters<typeof line>) => child.stdin.write(`${line(...args)}\n`),
    answer: (id: string) => until(() => received.find((response) => response.id === id)),
    end: async () => (child.stdin.end(), (await once(child, 'close'))[0]),
  };
}

beforeAll(async () => {
  model = await startScriptedModel();
  settings = {
    ...model.env,
    TEMPORAL_ADDRESS: process.env.SPARC_TEST_TEMPORAL_ADDRESS!,
    SPARC_TEMPORAL_TIMEOUT_SECONDS: '20',
    SPARC_TASK_QUEUE: randomUUID(),
    SPARC_API_KEYS: 'ada:key-of-ada-0123456789',
    SPARC_API_KEY: 'key-of-ada-0123456789',
  };
  folder = cliFolder(settings);
  session = openSession();
  session.send('ready', 'tasks/list');
  await session.answer('ready');
});

afterAll(async () => {
  expect(await session.end()).toBe(0);
  await folder.remove();
  await model.close();
});

test('piped lines are answered in order, a bad one costs no other, and a stream outlasts the input', async () => {
  const input = [
    `\uFEFF${line(undefined, 'memory/store', { key: 'k', data: 'é\n' })}`,
    '',
    '{not json',
    `[${line(1, 'memory/retrieve', { key: 'k' })},${line(2, 'nothing')}]`,
    line('s', 'message/stream', sendParams(CHUNK_REQUEST, { sparcPhase: 'specification' })),
  ].join('\r\n');
  const { code, stdout } = await folder.run(['stdio'], { input });
  const [broken, batch, ...events] = parsed(stdout);
  expect(broken).toMatchObject({ id: null, error: { code: -32700 } });
  expect(batch).toMatchObject([{ result: { data: 'é\n' } }, { error: { code: -32601 } }]);
  expect(new Set(events.map(({ id }) => id))).toEqual(new Set(['s']));
  expect(events[0].result.kind).toBe('task');
  expect(events.at(-1).result).toMatchObject({ final: true, status: { state: 'completed' } });
  expect(code).toBe(0);
});

test('a send that blocks does not keep out the line that cancels it', async () => {
  const held = model.hold('specification');
  session.send('send', 'SendMessage', sendParams(CHUNK_REQUEST));
  session.send('cancel', 'CancelTask', { id: (await held.reached).taskId });
  expect((await session.answer('send')).result.task.status.state).toBe('TASK_STATE_CANCELED');
  held.release();
});

test("a refused key is an error under the call's own id, and a failing exit", async () => {
  const { code, stdout } = await folder.run(['stdio', '--key', 'wrong'], {
    input: line(7, 'tasks/list'),
  });
  expect([code, parsed(stdout)]).toMatchObject([1, [{ id: 7, error: { code: -32040 } }]]);
});
