import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { request, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { ClientFactory } from '@a2a-js/sdk/client';
import { startAgent, type SparcAgent } from '../../src/app/embedded-agent';
import { findDeno } from '../../src/sandbox/deno/find-deno';
import { postgresBin, startPostgres, type TestPostgres } from '../support/postgres';
import { eventsOf, sendParams, sseOf } from '../support/protocol-server';
import { CHUNK_REQUEST, startScriptedModel, type ScriptedModel } from '../support/scripted-model';
import { eventually } from '../support/stack';

// One suite for every host. Each is a real process that serves A2A below /api/agent, behind its own
// middleware. They share a database and a task queue with the worker in this process.

const SERVE = join(__dirname, 'hosts/serve.cjs');
const DENO = [findDeno(), 'run', '--allow-all', '--no-lock', '--node-modules-dir=manual'];
const HOSTS: Record<string, string[]> = {
  'Nest on Express': [process.execPath, SERVE, 'nest', 'express'],
  'Nest on Fastify': [process.execPath, SERVE, 'nest', 'fastify'],
  Express: [process.execPath, SERVE, 'express'],
  Hono: [process.execPath, SERVE, 'hono'],
  Elysia: [process.execPath, SERVE, 'elysia'],
  'itty-router': [process.execPath, SERVE, 'itty-router'],
  ...(postgresBin && { 'Fresh on Deno': [...DENO, SERVE, 'fresh'] }),
};
if (!postgresBin) test.todo('Fresh on Deno: skipped, since it needs PostgreSQL installed');

const KEYS = { ada: 'key-of-ada-0123456789', bob: 'key-of-bob-0123456789' };
const ADA = { authorization: `Bearer ${KEYS.ada}` };
const CHUNKS = 32;
const folder = mkdtempSync(join(tmpdir(), 'sparc-hosts-'));
let postgres: TestPostgres | undefined;
let model: ScriptedModel;
let agent: SparcAgent;
let settings: Record<string, string | undefined>;
let largeTask: string;
let silentTask: string;

async function waitingTask() {
  const options = { caller: 'ada', approve: ['specification' as const] };
  return agent.tasks.wait((await agent.tasks.start(CHUNK_REQUEST, options)).id, options);
}

beforeAll(async () => {
  model = await startScriptedModel();
  postgres = postgresBin ? await startPostgres() : undefined;
  settings = {
    ...model.env,
    SPARC_DATA_DIR: folder,
    SPARC_DATABASE_URL: await postgres?.createDatabase(),
    TEMPORAL_ADDRESS: process.env.SPARC_TEST_TEMPORAL_ADDRESS,
    SPARC_TASK_QUEUE: randomUUID(),
    SPARC_LOG_LEVEL: process.env.SPARC_TEST_LOG ? 'info' : 'silent',
    SPARC_TEMPORAL_TIMEOUT_SECONDS: '20',
    // A ping's failed write must not be what shows that a client has left.
    SPARC_PING_SECONDS: '600',
    SPARC_API_KEYS: `ada:${KEYS.ada},bob:${KEYS.bob}`,
  };
  agent = await startAgent({ settings });

  [{ id: largeTask }, { id: silentTask }] = await Promise.all([waitingTask(), waitingTask()]);
  const parts = [{ kind: 'text' as const, text: 'x'.repeat(1 << 19) }];
  for (let index = 0; index < CHUNKS; index++) {
    const artifact = { artifactId: 'large', name: 'large', parts };
    await agent.core.services.store.tasks.append(largeTask, `large-${index}`, [
      { kind: 'artifact', artifact, append: false, lastChunk: true },
    ]);
  }
  await agent.tasks.cancel(largeTask, { caller: 'ada' });
}, 120_000);

afterAll(async () => {
  await agent.close();
  await Promise.all([model.close(), postgres?.stop()]);
  rmSync(folder, { recursive: true });
});

describe.each(Object.entries(HOSTS))('%s', (name, [program, ...args]) => {
  let child: ChildProcess;
  let origin: string;
  let base: string;

  beforeAll(async () => {
    const limits = { SPARC_MAX_OPEN_STREAMS: '1', SPARC_MAX_BODY_BYTES: '50000' };
    const env = { ...settings, ...limits, SPARC_ROLE: 'api', DENO_DIR: join(folder, 'deno') };
    child = spawn(program, args, { cwd: folder, env, stdio: ['pipe', 'pipe', 'inherit'] });
    const [port] = await Promise.race([once(child.stdout!, 'data'), once(child, 'exit')]);
    if (child.exitCode !== null) throw new Error(`${name} did not start.`);
    origin = `http://127.0.0.1:${parseInt(port)}`;
    base = `${origin}/api/agent`;
  });
  afterAll(async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  });

  const post = (url: string, body: unknown, headers: object = ADA, signal?: AbortSignal) =>
    fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
      signal,
    });
  const rpc = (method: string, params: object = {}) => ({ jsonrpc: '2.0', id: 1, method, params });
  const json = async (response: Promise<Response>): Promise<any> => (await response).json();
  /** A caller may hold one stream here, so this tells whether the last one was freed. */
  const mayStream = async () =>
    (await json(post(base, rpc('SubscribeToTask', { id: 'none' })))).error.code === -32001;

  test('the official client finds it by its card, at its full path', async () => {
    const card = await json(fetch(`${base}/.well-known/agent-card.json`));
    expect(card.url).toBe(base);
    const client = await new ClientFactory().createFromUrl(`${base}/`, '.well-known/agent.json');
    const page = await client.listTasks({ pageSize: 1, status: 0 } as any, {
      serviceParameters: ADA,
    });
    expect(page.tasks).toHaveLength(1);
    expect(await json(fetch(`${base}/health/live`))).toEqual({ status: 'ok' });
  });

  test('the page and each file that it names are served below the prefix', async () => {
    const page = await fetch(`${base}/ui`);
    expect(page.headers.get('content-security-policy')).toContain("default-src 'none'");
    const named = [...(await page.text()).matchAll(/(?:src|href)="(.*?)"/g)];
    const files = await Promise.all(named.map(([, path]) => fetch(new URL(path!, page.url))));
    const types = files.map(({ headers }) => headers.get('content-type')?.split(';')[0]);
    expect(types).toEqual(['image/svg+xml', 'text/css', 'text/javascript']);
    expect(await Promise.all(files.map((file) => file.text()))).not.toContain('');
  });

  test("the app's routes, 404 and middleware are not taken over", async () => {
    expect(await json(post(`${base}/messages`, { own: 'é' }))).toEqual({ own: 'é' });
    const unknown = await fetch(`${base}/other`);
    expect([unknown.status, await unknown.text()]).toEqual([
      404,
      expect.not.stringMatching(/card/),
    ]);
    expect((await post(base, rpc('tasks/list'))).headers.get('x-host')).toBe('seen');
    expect((await post(base, rpc('tasks/list'), { ...ADA, 'x-banned': '1' })).status).toBe(403);
  });

  test("the agent's keys and limits are not lost by mounting it", async () => {
    expect((await post(base, rpc('tasks/list'), {})).status).toBe(401);
    const asBob = post(base, rpc('GetTask', { id: largeTask }), { 'x-api-key': KEYS.bob });
    expect((await json(asBob)).error.code).toBe(-32001);
    const large = await post(base, rpc('memory/store', { key: 'k', data: 'x'.repeat(60_000) }));
    expect([large.status, await large.text()]).toEqual([413, expect.stringMatching(/size limit/)]);
  });

  test('batches, notifications and text beyond ASCII survive the body parser', async () => {
    const store = { ...rpc('memory/store', { key: name, data: 'é 🙂' }), id: undefined };
    expect((await post(base, store)).status).toBe(204);
    expect(
      await json(post(base, [rpc('memory/retrieve', { key: name }), rpc('no')])),
    ).toMatchObject([{ result: { data: 'é 🙂' } }, { error: { code: -32601 } }]);
  });

  test('a task streams to its end, and a replay over REST has the same events', async () => {
    const params = sendParams(CHUNK_REQUEST, { sparcPhase: 'specification' });
    const [first, ...rest] = await eventsOf(await post(base, rpc('SendStreamingMessage', params)));
    expect(rest.at(-1)!.data.result.statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
    await eventually(mayStream);
    const replay = await fetch(`${base}/tasks/${first.data.result.task.id}:subscribe`, {
      headers: { ...ADA, 'last-event-id': String(first.id) },
    });
    expect((await eventsOf(replay)).map(({ id, data }) => [id, data])).toEqual(
      rest.map(({ id, data }) => [id, data.result]),
    );
  });

  test("REST takes A2A's own media type, the routes of 0.3, and a POST with no body", async () => {
    const headers = { ...ADA, 'content-type': 'application/a2a+json' };
    const sent = await json(post(`${base}/message:send`, sendParams('Hello'), headers));
    expect(sent.message.parts).toEqual([{ text: 'A scripted answer.' }]);
    const v03 = await json(post(`${base}/v1/message:send`, sendParams('Hello')));
    expect(v03.message.content).toEqual([{ text: 'A scripted answer.' }]);
    const canceled = fetch(`${base}/tasks/${largeTask}:cancel`, { method: 'POST', headers: ADA });
    expect((await json(canceled)).status.state).toBe('TASK_STATE_CANCELED');
  });

  test('a client that leaves a silent stream frees it, and the task goes on', async () => {
    const id = silentTask;
    const leaving = new AbortController();
    await sseOf(await post(base, rpc('SubscribeToTask', { id }), ADA, leaving.signal)).next();
    expect(await mayStream()).toBe(false);
    leaving.abort();
    await eventually(mayStream);
    expect((await agent.tasks.get(id, { caller: 'ada' })).status.state).toBe('input-required');
  });

  test("MCP is served under the agent's keys", async () => {
    const headers = { ...ADA, accept: 'application/json, text/event-stream' };
    const status = (taskId: string) =>
      rpc('tools/call', { name: 'sparc_status', arguments: { taskId } });
    expect((await post(`${base}/mcp`, status(silentTask), {})).status).toBe(401);
    expect((await fetch(`${base}/mcp`, { headers })).status).toBe(405);
    const [answer] = await eventsOf(await post(`${base}/mcp`, status(silentTask), headers));
    expect(answer.data.result.structuredContent.state).toBe('input-required');
  });

  test('a client that stalls is not buffered for, and loses nothing', async () => {
    const headers = { ...ADA, 'last-event-id': '0' };
    const asked = request(`${base}/tasks/${largeTask}:subscribe`, { headers }).end();
    const [response] = (await once(asked, 'response')) as [IncomingMessage];
    await sleep(700);
    expect(await mayStream()).toBe(false);
    expect((await text(response)).match(/"text":"xxx/g)).toHaveLength(CHUNKS);
    await eventually(mayStream);
  });

  if (name.startsWith('Nest')) return;

  test("each handler mounts alone, and finds its caller in the framework's own context", async () => {
    const user = { 'x-user': 'ada' };
    expect((await post(`${origin}/rpc`, rpc('tasks/list'), ADA)).status).toBe(401);
    const listed = await json(post(`${origin}/rpc`, rpc('tasks/list', { limit: 1 }), user));
    expect(listed.result.tasks).toHaveLength(1);
    const sent = await json(post(`${origin}/rest/message:send`, sendParams('Hello'), user));
    expect(sent.message.parts).toEqual([{ text: 'A scripted answer.' }]);
    const v03 = await json(fetch(`${origin}/rest/v1/tasks?limit=1`, { headers: user }));
    expect(v03).toHaveLength(1);
    const card = await json(fetch(`${origin}/rpc/.well-known/agent-card.json`));
    expect(card.url).toBe(`${origin}/rpc`);
  });
});
