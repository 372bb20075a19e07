import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseConfig } from '../../src/config';
import { connectTemporal } from '../../src/temporal';
import { temporalHealth } from '../../src/temporal/health';
import { type ScriptedModel, startScriptedModel } from '../support/scripted-model';
import { paramsOf } from '../support/sparc-server';
import { createStack, eventually } from '../support/stack';
import { startTemporal } from './temporal-server';
import { makeCertificates, SERVER_NAME, startTlsProxy } from './tls-proxy';

const KEY = 'key-of-the-tests-0123456789';
const ONE_CALL = { sparcPhase: 'pseudocode' };

const folder = mkdtempSync(join(tmpdir(), 'sparc-tls-'));
const file = (name: string) => join(folder, name);
const TRUST = {
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: file('ca.crt'),
  TEMPORAL_TLS_SERVER_NAME: SERVER_NAME,
};
const closers: (() => Promise<unknown>)[] = [];
let temporal: Awaited<ReturnType<typeof startTemporal>>;
let model: ScriptedModel;

beforeAll(async () => {
  makeCertificates(folder);
  [temporal, model] = await Promise.all([startTemporal(), startScriptedModel()]);
});

afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

afterAll(async () => {
  await Promise.all([temporal.teardown(), model.close()]);
  rmSync(folder, { recursive: true });
});

async function guard(key?: string) {
  const proxy = await startTlsProxy(temporal.address, folder, key);
  closers.push(proxy.close);
  return proxy;
}

async function serve(settings: Record<string, string>) {
  const stack = createStack({ ...model.env, ...TRUST, SPARC_LOG_LEVEL: 'debug', ...settings });
  closers.push(stack.close);
  return stack.start();
}

test('with an API key every call carries it, and a refused key is waited out', async () => {
  const proxy = await guard(KEY);
  const server = await serve({ TEMPORAL_ADDRESS: proxy.address, TEMPORAL_API_KEY: KEY });
  const held = model.hold('pseudocode');
  const { id } = await server.call('message/send', paramsOf({ options: ONE_CALL }));
  await held.reached;
  // A cancel uses the API's client, the worker, and the client that activities are given.
  await server.call('tasks/cancel', { id });
  const workflow = temporal.client.workflow.getHandle(id);
  await eventually(async () => (await workflow.describe()).status.name === 'CANCELLED');
  expect([...proxy.refused]).toEqual([]);
  expect([...proxy.passed]).toEqual(
    expect.arrayContaining(['StartWorkflowExecution', 'RequestCancelWorkflowExecution']),
  );

  proxy.key = 'another';
  const request = paramsOf({ options: ONE_CALL });
  await expect(server.call('message/send', request)).rejects.toThrow(/\(temporal\).*Retry shortly/);
  const health = await server.health();
  expect(health.code).toBe(503);
  expect(health.parts.temporal.detail).toMatch(/Bad key.*TEMPORAL_API_KEY/);

  proxy.key = KEY;
  const task = await server.ended((await server.call('message/send', request)).id);
  expect(task.status.state).toBe('completed');
  expect(JSON.stringify([server.lines, health])).not.toContain(KEY);
});

test('with a client certificate, given as a path or as text, a task runs', async () => {
  const server = await serve({
    TEMPORAL_ADDRESS: (await guard()).address,
    SPARC_TASK_QUEUE: 'by-certificate',
    TEMPORAL_TLS_CLIENT_CERT_PATH: file('client.crt'),
    TEMPORAL_TLS_CLIENT_KEY_DATA: readFileSync(file('client.key'), 'utf8'),
  });
  const { id } = await server.call('message/send', paramsOf({ options: ONE_CALL }));
  expect((await server.ended(id)).status.state).toBe('completed');
  expect(server.lines.join()).not.toContain(
    readFileSync(file('client.key'), 'utf8').split('\n')[1],
  );
});

test('a server that is not trusted gets no call, and health names each cause', async () => {
  const [byKey, byCertificate] = [await guard(KEY), await guard()];
  const detailWith = async (TEMPORAL_ADDRESS: string, settings: object) => {
    const config = parseConfig({ ...TRUST, TEMPORAL_ADDRESS, ...settings });
    const connection = connectTemporal({ ...config.temporal, address: TEMPORAL_ADDRESS });
    const health = await temporalHealth(connection).finally(() => connection.close());
    expect(health.temporal.ok).toBe(false);
    return health.temporal.detail;
  };
  const keyed = (settings: object) =>
    detailWith(byKey.address, { TEMPORAL_API_KEY: KEY, ...settings });

  const details = await Promise.all([
    keyed({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: file('other-ca.crt') }),
    keyed({ TEMPORAL_TLS_SERVER_NAME: 'other.test' }),
    detailWith(byCertificate.address, {}),
  ]);
  expect(details).toEqual([
    expect.stringMatching(/unable to verify/),
    expect.stringMatching(/altnames/),
    expect.stringMatching(/certificate required/),
  ]);
  expect([byKey, byCertificate].flatMap((it) => [...it.passed, ...it.refused])).toEqual([]);
});
