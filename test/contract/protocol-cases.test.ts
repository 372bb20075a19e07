import fc from 'fast-check';
import { NO_WORKER, startTaskHarness, type TaskHarness } from '../support/task-harness';
import { sendParams, serveAgent, type ProtocolServer } from '../support/protocol-server';

// No worker runs here: these are the answers that the API gives by itself.
let harness: TaskHarness;
let server: ProtocolServer;
const servers: ProtocolServer[] = [];
const apiKeys = ['ada', 'bob'].map((caller) => ({ caller, key: `key-${caller}` }));
const [ada, bob] = [{ 'x-api-key': 'key-ada' }, { authorization: 'bearer key-bob' }];

async function serve(settings = {}, http = {}) {
  servers.push(await serveAgent(harness, { settings }, http));
  return servers.at(-1)!;
}

beforeAll(async () => {
  harness = await startTaskHarness(NO_WORKER);
  server = await serve({ sharedNamespaces: { team: ['ada'] } }, { apiKeys });
});

afterAll(async () => {
  await Promise.all(servers.map((one) => one.close()));
  await harness.close();
});

test.each([
  [{ parts: [] }, 'message.parts'],
  [{ parts: [null] }, 'message.parts[0]'],
  [{ role: 'wizard' }, 'message.role'],
  [{ parts: [{ text: {} }] }, 'message.parts[0].text'],
  [{ parts: [{ raw: '%%%' }] }, 'message.parts[0].raw'],
  [{ parts: [{ kind: 'file', file: { bytes: 'A' } }] }, 'message.parts[0].file.bytes'],
])('the malformed message %j starts nothing, and %s is named', async (message, field) => {
  const params = sendParams('Do it.', {}, { ...message, contextId: 'malformed' });
  for (const method of ['SendMessage', 'message/send', 'SendStreamingMessage']) {
    const { error } = await server.rpc(method, params, ada);
    expect([error.code, (error.data.details ?? error.data)[0].fieldViolations[0].field]).toEqual([
      -32602,
      field,
    ]);
  }
  for (const path of ['/message:send', '/v1/message:send']) {
    const response = await server.post(params, ada, path);
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(field)]);
  }
  expect((await server.rpc('tasks/list', { contextId: 'malformed' }, ada)).result.total).toBe(0);
});

test.each([
  ['{', -32700, null],
  ['[]', -32600, null],
  ['{"jsonrpc":"1.0","id":1,"method":"GetTask"}', -32600, 1],
  ['{"jsonrpc":"2.0","id":0,"method":"none"}', -32601, 0],
])('the envelope %s gets %i', async (body, code, id) => {
  expect(await (await server.post(body, ada)).json()).toMatchObject({ id, error: { code } });
});

test('a stream in a batch fails alone, and notifications get no answer', async () => {
  const call = (method: string, id?: number) => ({
    jsonrpc: '2.0',
    id,
    method,
    params: sendParams('Hello'),
  });
  const answers = await (
    await server.post([call('message/stream', 1), call('message/send', 2)], ada)
  ).json();
  expect(answers).toMatchObject([{ error: { code: -32004 } }, { result: { kind: 'message' } }]);
  expect((await server.post(call('none'), ada)).status).toBe(204);
  const lenient = await serve({}, { answerRefusedNotifications: true });
  expect(await (await lenient.post(call('none'))).json()).toMatchObject({
    error: { code: -32601 },
  });
  expect((await server.rpc('GetTask', {}, { ...ada, 'a2a-version': '9.9' })).error.code).toBe(
    -32009,
  );
});

test('a resend gets the same task, and another caller gets its own and finds no other', async () => {
  const params = sendParams('Write a parser.');
  const send = async (who: object) => (await server.rpc('message/send', params, who)).result.id;
  const [id, again, other] = await Promise.all([send(ada), send(ada), send(bob)]);
  expect([again === id, other === id]).toEqual([true, false]);
  for (const method of [
    'GetTask',
    'CancelTask',
    'SubscribeToTask',
    'ListTaskPushNotificationConfigs',
    'sparc/phase/retry',
    'sparc/transcript',
  ]) {
    expect((await server.rpc(method, { id, taskId: id }, bob)).error.code).toBe(-32001);
  }
  expect((await server.open('GetTask', { id }, { 'x-api-key': 'wrong' })).status).toBe(401);
  const refused = await server.rpc(
    'CreateTaskPushNotificationConfig',
    { taskId: id, url: 'http://refused.test' },
    ada,
  );
  expect(refused.error.message).toContain('url is refused');
});

test('a project’s test options are checked and stored, and a retry sets them anew', async () => {
  const upload = await server.rpc('sparc/repo/upload', { bytes: 'AAEC' }, ada);
  const repo = { pieces: [upload.result.piece] };
  const send = (options: object) =>
    server.rpc('message/send', sendParams('Fix it.', { skill: 'coder', repo, ...options }), ada);
  for (const bad of [
    { directory: 'a/../../b' },
    { testCommand: 'make', testReport: '/report.xml' },
    { testReport: 'report.xml' },
    { checks: 'tsc' },
    { checks: [' '] },
    { existingTests: 'drop' },
    { repo: { pieces: ['x'] } },
    { newProject: true },
    { engine: 'robot' },
    { repo: undefined, engine: 'agent' },
    { repo: undefined, newProject: true, directory: 'api' },
    { repo: undefined, newProject: true, job: 'refactor' },
    { budget: { maxCostUsd: 0 } },
  ]) {
    expect((await send(bad)).error.message).toContain(Object.keys(bad).at(-1));
  }
  const given = { directory: './packages/api/', checks: ['tsc'], budget: { maxTokens: 9 } };
  const { id } = (await send(given)).result;
  await server.rpc('tasks/cancel', { id }, ada);
  const anew = { checks: [], existingTests: 'update', testCommand: 'make', testReport: 'r.xml' };
  const retry = {
    taskId: id,
    ...anew,
    engine: 'steps',
    budget: { maxSeconds: 7, maxCostUsd: 0.5 },
  };
  const { result } = await server.rpc('sparc/phase/retry', retry, ada);
  expect((await harness.get(result.id)).options).toMatchObject({
    ...anew,
    repo,
    directory: 'packages/api',
    engine: 'steps',
    budget: { maxTokens: 9, maxSeconds: 7, maxCostUsd: 0.5 },
  });
});

test('a new project is a task however it is worded, and its transcript pages without reasoning', async () => {
  const options = { skill: 'coder', newProject: true, engine: 'agent', testCommand: 'make' };
  const { id } = (await server.rpc('message/send', sendParams('Hello?', options), ada)).result;
  const task = await harness.get(id);
  expect(task.options).toMatchObject({ newProject: true, engine: 'agent', deliverable: 'code' });
  const entry = (text: string) => ({ step: 'red', role: 'assistant', text });
  await harness.store.transcripts.append(
    task,
    ['a', 'b'].map((text) =>
      JSON.stringify({ ...entry(text), toolCalls: [], reasoning: { x: 1 } }),
    ),
  );
  const page = (params: object) => server.rpc('sparc/transcript', { taskId: id, ...params }, ada);
  expect((await page({ limit: 1 })).result).toEqual({
    entries: [{ seq: 1, ...entry('a') }],
    next: 1,
  });
  expect((await page({ after: 1 })).result).toEqual({ entries: [{ seq: 2, ...entry('b') }] });
  expect((await page({ after: -1 })).error.code).toBe(-32602);
});

test('options reach the workflow, and a retry of an ended task opens a successor', async () => {
  const params = {
    ...sendParams('Do it.', { agentType: ' Architect', candidates: 2 }),
    configuration: { candidates: 3, tddEnabled: false },
  };
  const { id, contextId } = (await server.rpc('message/send', params, ada)).result;
  await server.rpc('tasks/cancel', { id }, ada);
  const { result } = await server.rpc(
    'sparc/phase/retry',
    { taskId: id, phase: 'refinement' },
    ada,
  );
  expect(await harness.get(result.id)).toMatchObject({
    contextId,
    predecessorId: id,
    options: {
      candidates: 2,
      tddEnabled: false,
      phases: ['specification', 'pseudocode', 'architecture', 'refinement'],
      retry: { taskId: id, phase: 'refinement' },
    },
  });
  expect((await server.rpc('tasks/get', { id }, ada)).result.metadata.sparc.successor).toBe(
    result.id,
  );
  const first = (await server.rpc('ListTasks', { contextId, pageSize: 1 }, ada)).result;
  const rest = (await server.rpc('ListTasks', { contextId, pageToken: first.nextPageToken }, ada))
    .result;
  expect([first.totalSize, rest.tasks[0].id, rest.nextPageToken]).toEqual([2, id, '']);
  expect(
    (await server.rpc('message/send', sendParams('Do it.', { tdd: 1 }), ada)).error.message,
  ).toContain('metadata.sparc.tdd');
});

test('memory keeps falsy data, stays with its caller and reaches direct answers', async () => {
  for (const data of [0, false, '', null, 'use tabs']) {
    await server.rpc('memory/store', { namespace: 'style', key: 'k', data, ttl: null }, ada);
    expect(
      (await server.rpc('memory/retrieve', { namespace: 'style', key: 'k' }, ada)).result.data,
    ).toBe(data);
  }
  expect(
    (await server.rpc('memory/retrieve', { namespace: 'style', key: 'k' }, bob)).error.message,
  ).toBe('Key not found');
  for (const namespace of ['team', 'sparc']) {
    const { error } = await server.rpc('memory/store', { namespace, key: 'k', data: 1 }, bob);
    expect(error.message).toBe(`Access denied to namespace: ${namespace}`);
  }
  const metadata = { namespace: 'style', storeInMemory: true };
  const { result } = await server.rpc('message/send', { ...sendParams('Why?'), metadata }, ada);
  const kept = await server.rpc(
    'memory/retrieve',
    { namespace: 'style', key: result.metadata.memoryKey },
    ada,
  );
  expect(kept.result.data).toBe('Why? | k: use tabs');
  expect(
    (await server.rpc('memory/list', { namespace: 'style', prefix: 'k' }, ada)).result.keys,
  ).toEqual(['k']);
});

test('a web page cannot call an agent that has no authentication', async () => {
  const open = await serve();
  expect((await open.open('tasks/list', {}, { origin: 'https://page.test' })).status).toBe(403);
  expect((await open.open('tasks/list', {}, { 'content-type': 'text/plain' })).status).toBe(415);
  expect((await open.handler(new Request('http://rebound.test/tasks'))).status).toBe(403);
  expect((await open.handler(new Request('http://localhost/tasks'))).status).toBe(200);
});

test('each limit is refused by its name', async () => {
  const limits = {
    maxLiveTasks: 1,
    maxOpenStreams: 1,
    maxMemoryValueBytes: 9,
    maxRequestsPerMinute: 5,
  };
  const tight = await serve({ limits }, { maxBodyBytes: 999, userBuilder: () => 'limited' });
  const refusal = async (method: string, params: object) =>
    (await tight.rpc(method, params)).error?.message;
  const { id } = await tight.start('guided');
  const stream = await tight.open('SubscribeToTask', { id });
  expect(await refusal('SubscribeToTask', { id })).toContain('SPARC_MAX_OPEN_STREAMS');
  await stream.body!.cancel();
  expect(await refusal('message/send', sendParams('Do it.'))).toContain('SPARC_MAX_LIVE_TASKS');
  expect(await refusal('memory/store', { key: 'k', data: 'x'.repeat(9) })).toContain(
    'SPARC_MAX_MEMORY_VALUE_BYTES',
  );
  expect(await refusal('message/send', sendParams('x'.repeat(999)))).toContain(
    'SPARC_MAX_BODY_BYTES',
  );
  const flood = await Promise.all([1, 2, 3, 4, 5].map(() => refusal('tasks/list', {})));
  expect(flood.join()).toContain('SPARC_MAX_REQUESTS_PER_MINUTE');
  expect(await (await server.post('['.repeat(1e6), ada)).text()).toContain('SPARC_MAX_JSON_DEPTH');
});

test('arbitrary JSON in any field never gives an internal error', async () => {
  const json = fc.oneof(
    fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }),
    fc.constant({ constructor: null }),
  );
  const some = (...keys: string[]) => fc.dictionary(fc.constantFrom(...keys), json, { maxKeys: 2 });
  const part = some('text', 'raw', 'url', 'data', 'file', 'kind', 'metadata');
  const params = fc.oneof(
    some(
      'id',
      'taskId',
      'key',
      'data',
      'ttl',
      'status',
      'pageToken',
      'prefix',
      'url',
      'message',
      'statusTimestampAfter',
    ),
    part.map((one) => sendParams('', { quick: true }, { parts: [one] })),
    some('budget', 'approve', 'skill', 'language', 'memoryTtl').map((sparc) =>
      sendParams('Hello', { ...sparc, quick: true }),
    ),
  );
  const methods = [
    'message/send',
    'GetTask',
    'ListTasks',
    'tasks/list',
    'CreateTaskPushNotificationConfig',
    'sparc/phase/set',
    'memory/store',
    'memory/list',
  ];
  await fc.assert(
    fc.asyncProperty(params, async (given) => {
      const batch = methods.map((method, id) => ({ jsonrpc: '2.0', id, method, params: given }));
      const { response } = await server.agent.process(JSON.stringify(batch), { caller: 'fuzz' });
      expect((response as any[]).filter(({ error }) => error?.code === -32603)).toEqual([]);
    }),
    { seed: 4, numRuns: 300 },
  );
});
