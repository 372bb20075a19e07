import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { NO_WORKER, startTaskHarness, type TaskHarness } from '../support/task-harness';
import { sendParams, serveAgent, type ProtocolServer } from '../support/protocol-server';

let harness: TaskHarness;
let server: ProtocolServer;
let issuer: Awaited<ReturnType<typeof startIssuer>>;
const ada = { 'x-api-key': 'key-ada' };
const bob = { 'x-api-key': 'key-bob' };

async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [await exportJWK(publicKey)];
  const state = { down: false };
  const http = createServer((_req, res) =>
    res.writeHead(state.down ? 503 : 200).end(JSON.stringify({ issuer: url, jwks_uri: url, keys })),
  );
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const url: string = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const claims = { iss: url, aud: 'sparc', sub: 'ada', exp: Date.now() / 1000 + 3600 };
  return {
    state,
    claims,
    oidc: { issuer: url, audience: 'sparc' },
    async bearer(changes = {}, key = privateKey) {
      const jwt = new SignJWT({ ...claims, ...changes }).setProtectedHeader({ alg: 'ES256' });
      return { authorization: `Bearer ${await jwt.sign(key)}` };
    },
    close: () => http.close().closeAllConnections(),
  };
}

beforeAll(async () => {
  [harness, issuer] = await Promise.all([startTaskHarness(NO_WORKER), startIssuer()]);
  const apiKeys = ['ada', 'bob'].map((caller) => ({ caller, key: `key-${caller}` }));
  server = await serveAgent(harness, {}, { apiKeys, oidc: issuer.oidc });
});

afterAll(async () => {
  issuer.close();
  await server.close();
  await harness.close();
});

test('a JWT needs the key and name of the issuer, our audience, a subject and time left', async () => {
  const statusOf = async (headers: object) => (await server.open('tasks/list', {}, headers)).status;
  expect(await statusOf(await issuer.bearer())).toBe(200);
  for (const headers of [
    await issuer.bearer({}, (await generateKeyPair('ES256')).privateKey),
    await issuer.bearer({ iss: 'https://other.test' }),
    await issuer.bearer({ aud: 'other' }),
    await issuer.bearer({ sub: undefined }),
    await issuer.bearer({ exp: 1 }),
    await issuer.bearer({ exp: undefined }),
    { authorization: `Bearer ${new UnsecuredJWT(issuer.claims).encode()}` },
    { authorization: 'Bearer a.b.c' },
  ]) {
    expect([headers, await statusOf(headers)]).toEqual([headers, 401]);
  }
});

test('an issuer that is down is a reason to retry, and is not remembered', async () => {
  const fresh = await serveAgent(harness, {}, { oidc: issuer.oidc });
  const statuses = [];
  for (issuer.state.down of [true, false]) {
    statuses.push((await fresh.open('tasks/list', {}, await issuer.bearer())).status);
  }
  await fresh.close();
  expect(statuses).toEqual([503, 200]);
});

test('the public card declares each way in, in both versions', async () => {
  for (const version of ['1.0', '0.3']) {
    const response = await fetch(
      `${server.url}/.well-known/agent-card.json?A2A-Version=${version}`,
    );
    const { securitySchemes } = (await response.json()) as any;
    expect(Object.keys(securitySchemes)).toEqual(['bearer', 'apiKey', 'oidc']);
    expect(JSON.stringify(securitySchemes.oidc)).toContain(issuer.oidc.issuer);
  }
});

test("the card declares no keys or tokens that a host's userBuilder has replaced", async () => {
  const apiKeys = [{ caller: 'ada', key: 'key-ada' }];
  const hosted = await serveAgent(
    harness,
    {},
    { apiKeys, oidc: issuer.oidc, userBuilder: () => 'bob' },
  );
  const card: any = await (await fetch(`${hosted.url}/.well-known/agent-card.json`)).json();
  await hosted.close();
  expect(card.name).toEqual(expect.any(String));
  expect(card.securitySchemes ?? {}).toEqual({});
});

test.each([
  ['another key', async () => bob],
  ['a token whose subject has the same name', () => issuer.bearer({ sub: 'ada' })],
])("%s finds none of a caller's task, context and webhook", async (_, credentials) => {
  const other = await credentials();
  const { id: taskId, contextId } = await server.start('guided', ada);
  const webhook = { taskId, id: 'hook', url: 'https://receiver.test/' };
  await server.rpc('CreateTaskPushNotificationConfig', webhook, ada);

  for (const [method, params] of [
    ['SendMessage', sendParams('Stop.', {}, { taskId })],
    ['SendMessage', sendParams('Write it again.', {}, { referenceTaskIds: [taskId] })],
    ['CreateTaskPushNotificationConfig', webhook],
    ['GetTaskPushNotificationConfig', webhook],
    ['DeleteTaskPushNotificationConfig', webhook],
    ['sparc/phase/set', { taskId, phase: 'completion' }],
  ] as const) {
    expect([method, (await server.rpc(method, params, other)).error?.code]).toEqual([
      method,
      -32001,
    ]);
  }
  const replay = await server.rpc(
    'SubscribeToTask',
    { taskId },
    { ...other, 'last-event-id': '0' },
  );
  expect(replay.error.code).toBe(-32001);

  // The same contextId names a context of the other caller's own.
  const own = await server.rpc('message/send', sendParams('Write it.', {}, { contextId }), other);
  const listFor = async (who: object) =>
    (await server.rpc('tasks/list', { contextId }, who)).result.tasks.map(({ id }: any) => id);
  expect([await listFor(ada), await listFor(other)]).toEqual([[taskId], [own.result.id]]);
  expect((await server.rpc('GetTaskPushNotificationConfig', webhook, ada)).result).toEqual(webhook);
});

test('a caller at its limit of live tasks can still resend, and limits no other', async () => {
  const userBuilder = (request: Request) => request.headers.get('x-user')!;
  const limits = { maxLiveTasks: 1, maxWebhooksPerTask: 1, maxBatchCalls: 2 };
  const tight = await serveAgent(harness, { settings: { limits } }, { userBuilder });
  const [eve, fay] = [{ 'x-user': 'eve' }, { 'x-user': 'fay' }];
  try {
    const params = sendParams('Write it.');
    const { id: taskId } = (await tight.rpc('message/send', params, eve)).result;
    expect((await tight.open('message/send', sendParams('Write more.'), eve)).status).toBe(429);
    expect((await tight.rpc('message/send', params, eve)).result?.id).toBe(taskId);
    expect((await tight.rpc('message/send', params, fay)).result.id).not.toBe(taskId);

    const hook = (id: string) =>
      tight.rpc('CreateTaskPushNotificationConfig', { taskId, id, url: 'https://a.test' }, eve);
    await hook('first');
    expect((await hook('second')).error.message).toContain('SPARC_MAX_WEBHOOKS_PER_TASK');
    const call = { jsonrpc: '2.0', id: 1, method: 'tasks/list' };
    expect(await (await tight.post([call, call, call], eve)).text()).toContain(
      'batch size limit is 2',
    );
  } finally {
    await tight.close();
  }
});
