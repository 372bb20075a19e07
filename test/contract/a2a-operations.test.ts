import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import type { TaskState } from '../../src/domain/task';
import { NO_WORKER, startTaskHarness, type TaskHarness } from '../support/task-harness';
import { sendParams, serveAgent, type ProtocolServer } from '../support/protocol-server';

// No worker runs here: tasks are moved on through the store.
let harness: TaskHarness;
let server: ProtocolServer;

beforeAll(async () => {
  harness = await startTaskHarness(NO_WORKER);
  server = await serveAgent(harness);
});

afterAll(async () => {
  await server.close();
  await harness.close();
});

async function rest(verb: string, path: string, body?: unknown): Promise<any> {
  const headers = { 'content-type': 'application/json' };
  return (
    await fetch(server.url + path, { method: verb, headers, body: JSON.stringify(body) })
  ).json();
}

async function storedTask(contextId: string, state: TaskState, timestamp: string) {
  const { id } = await harness.createTask('guided', { contextId, caller: 'anonymous' });
  const parts = [{ kind: 'text' as const, text: 'Last.' }];
  await harness.store.tasks.append(id, 'made', [
    {
      kind: 'artifact',
      artifact: { artifactId: 'a', name: 'a', parts },
      append: false,
      lastChunk: true,
    },
    { kind: 'message', message: { messageId: 'last', role: 'agent', parts } },
    { kind: 'status', status: { state, timestamp } },
  ]);
  return id;
}

const idsOf = (tasks: any[]) => tasks.map(({ id }) => id);

test.each([
  ['JSON-RPC', async (query: object) => (await server.rpc('ListTasks', query)).result],
  ['REST', (query: any) => rest('GET', `/tasks?${new URLSearchParams(query)}`)],
])('a list over %s neither ignores a filter nor repeats a task across pages', async (_, listOf) => {
  const contextId = randomUUID();
  const list = (query = {}) => listOf({ contextId, ...query });
  const old = await storedTask(contextId, 'completed', '2030-01-01T00:00:00.000Z');
  const latest = await storedTask(contextId, 'completed', '2030-01-03T00:00:00.000Z');
  const live = await storedTask(contextId, 'working', '2030-01-02T00:00:00.000Z');

  const page = await list({ pageSize: 2 });
  const next = await list({ pageSize: 2, pageToken: page.nextPageToken });
  expect(idsOf([...page.tasks, ...next.tasks])).toEqual([latest, live, old]);
  expect([page.totalSize, next.totalSize, next.nextPageToken]).toEqual([3, 3, '']);
  expect(page.tasks[0]).not.toHaveProperty('artifacts');
  expect(idsOf((await list({ status: 'TASK_STATE_WORKING' })).tasks)).toEqual([live]);
  const since = await list({ statusTimestampAfter: '2030-01-02T01:00:00+01:00' });
  expect(idsOf(since.tasks)).toEqual([latest, live]);
  expect((await list({ includeArtifacts: true, historyLength: 1 })).tasks[0]).toMatchObject({
    artifacts: [{ name: 'a' }],
    history: [{ messageId: 'last' }],
  });
});

test('tasks/list counts every match and echoes its filters', async () => {
  const contextId = randomUUID();
  for (const agentType of ['coder', 'tester', 'tester']) {
    await server.rpc('message/send', sendParams('Write it.', { agentType }, { contextId }));
  }
  const filters = { contextId, agentType: 'tester', status: 'submitted', limit: 1 };
  expect((await server.rpc('tasks/list', filters)).result).toMatchObject({
    tasks: [{ kind: 'task', metadata: { metrics: { modelCalls: 0 } } }],
    total: 2,
    filters,
  });
  expect((await server.rpc('tasks/list', { pageToken: 'made up' })).error.code).toBe(-32602);
});

test('historyLength keeps the latest messages in each version and binding', async () => {
  const id = await storedTask(randomUUID(), 'completed', new Date().toISOString());
  const historiesFor = async (historyLength: number) =>
    [
      (await server.rpc('GetTask', { id, historyLength })).result,
      (await server.rpc('tasks/get', { id, historyLength })).result,
      await rest('GET', `/tasks/${id}?historyLength=${historyLength}`),
      await rest('GET', `/v1/tasks/${id}?historyLength=${historyLength}`),
    ].map(({ history }) => history?.map(({ messageId }: any) => messageId));
  expect(await historiesFor(0)).toEqual(Array(4).fill(undefined));
  expect(await historiesFor(1)).toEqual(Array(4).fill(['last']));
  expect(await historiesFor(9)).toEqual(Array(4).fill([expect.any(String), 'last']));
});

test('text, file and data parts sent in one form are read unchanged in the others', async () => {
  const link = 'https://files.test/a';
  const [data, mimeType] = [{ n: [0, null] }, 'text/plain'];
  const forms = {
    current: [
      { text: 'é' },
      { raw: 'aGk=', mediaType: mimeType },
      { url: link, mediaType: mimeType },
      { data },
    ],
    v03: [
      { kind: 'text', text: 'é' },
      { kind: 'file', file: { bytes: 'aGk=', mimeType } },
      { kind: 'file', file: { uri: link, mimeType } },
      { kind: 'data', data },
    ],
    v03Rest: [
      { text: 'é' },
      { file: { fileWithBytes: 'aGk=', mimeType } },
      { file: { fileWithUri: link, mimeType } },
      { data: { data } },
    ],
  };
  const send = (message: object) => ({
    ...sendParams('', { skill: 'guided' }, message),
    configuration: { returnImmediately: true },
  });
  for (const { id } of [
    (await rest('POST', '/message:send', send({ parts: forms.current }))).task,
    (await server.rpc('message/send', send({ parts: forms.v03 }))).result,
    (await rest('POST', '/v1/message:send', send({ content: forms.v03Rest }))).task,
  ]) {
    expect({
      current: (await server.rpc('GetTask', { id })).result.history[0].parts,
      v03: (await server.rpc('tasks/get', { id })).result.history[0].parts,
      v03Rest: (await rest('GET', `/v1/tasks/${id}`)).history[0].content,
    }).toEqual(forms);
  }
});

test('a file that is no text starts no coding task', async () => {
  const parts = [{ text: 'Write it.' }, { raw: 'iVBORw0KGgoAAAA=', mediaType: 'image/png' }];
  expect((await server.rpc('message/send', sendParams('', {}, { parts }))).error.code).toBe(-32005);
});

test('the card is not sent again to a client that has it', async () => {
  const url = `${server.url}/.well-known/agent-card.json`;
  const { headers } = await fetch(url);
  expect(Date.parse(headers.get('last-modified')!)).toBeLessThanOrEqual(Date.now());
  const known = { headers: { 'if-none-match': headers.get('etag')! } };
  expect((await fetch(url, known)).status).toBe(304);
  expect((await fetch(`${url}?A2A-Version=1.0`, known)).status).toBe(200);
});

test('a webhook is made, read, listed and deleted alike in both bindings of 1.0', async () => {
  const { id: taskId } = await server.start('guided');
  const path = `/tasks/${taskId}/pushNotificationConfigs`;
  const [a, b] = ['a', 'b'].map((id) => ({ id, taskId, url: `https://receiver.test/${id}` }));
  await rest('POST', path, a);
  await server.rpc('CreateTaskPushNotificationConfig', b);
  expect(await rest('GET', `${path}/b`)).toEqual(b);
  expect((await server.rpc('GetTaskPushNotificationConfig', a)).result).toEqual(a);
  const { configs, nextPageToken } = await rest('GET', `${path}?pageSize=1`);
  const next = await server.rpc('ListTaskPushNotificationConfigs', {
    taskId,
    pageToken: nextPageToken,
  });
  expect([...configs, ...next.result.configs]).toEqual([a, b]);
  await rest('DELETE', `${path}/a`);
  await server.rpc('DeleteTaskPushNotificationConfig', b);
  expect((await rest('GET', path)).configs).toEqual([]);
  expect((await rest('GET', `${path}/a`)).error.code).toBe(404);
});

test('a patch version is ignored, and only an extension that is served is confirmed', async () => {
  const headers = { 'a2a-version': '1.0.1', 'a2a-extensions': 'urn:other, urn:durable-sparc:v1' };
  const response = await server.open('ListTasks', {}, headers);
  expect(response.headers.get('a2a-extensions')).toBe('urn:durable-sparc:v1');
  expect(await response.json()).toHaveProperty('result.totalSize');
  const other = await server.open('ListTasks', {}, { 'a2a-extensions': 'urn:other' });
  expect(other.headers.has('a2a-extensions')).toBe(false);
  expect((await rest('GET', '/tasks?A2A-Version=2.0')).error.details).toMatchObject([
    { reason: 'VERSION_NOT_SUPPORTED' },
  ]);
});

test('arbitrary JSON on any REST route never gives a 500', async () => {
  const { id } = await server.start('guided');
  const keys = fc.constantFrom(
    ...'message request configuration metadata config pushNotificationConfig url id'.split(' '),
    ...'content parts file data text role authentication schemes token __proto__'.split(' '),
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 1, stringUnit: 'binary' }),
      fc.dictionary(keys, tie('json'), { maxKeys: 3 }),
      fc.array(tie('json'), { maxLength: 2 }),
    ),
  }));
  const body = fc.oneof(
    json,
    json.map((part) => sendParams('', { quick: true }, { parts: [part] })),
    json.map((configuration) => ({ ...sendParams('Hello'), configuration })),
  );
  const paths = ['/message:send', `/tasks/${id}/pushNotificationConfigs`];
  await fc.assert(
    fc.asyncProperty(body, fc.string({ unit: 'binary' }), async (given, text) => {
      const post = {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(given),
      };
      const odd = encodeURIComponent(text);
      const requests = [server.url, `${server.url}/v1`].flatMap((base) => [
        ...paths.map((path) => new Request(base + path, post)),
        new Request(`${base}/tasks/${odd}`),
        new Request(`${base}/tasks?pageToken=${odd}&contextId=${odd}`),
      ]);
      for (const request of requests)
        expect((await server.handler(request)).status).toBeLessThan(500);
    }),
    { seed: 4, numRuns: 100 },
  );
});
