import { PermanentError } from '../../../src/domain/errors';
import type { PushConfig } from '../../../src/domain/ports/push-store';
import { createWebhookSender, type WebhookSenderOptions } from '../../../src/webhooks';
import { startWebhookReceiver, type WebhookReceiver } from '../../support/webhook-receiver';

const toLoopback = async () => [{ address: '127.0.0.1', family: 4 }];
const payload = { contentType: 'application/a2a+json', body: '{"text":"é😀"}' };
let receiver: WebhookReceiver;

beforeEach(async () => void (receiver = await startWebhookReceiver()));
afterEach(() => receiver.close());

async function post(
  fields: Partial<PushConfig> = {},
  options: WebhookSenderOptions = {},
  signal?: AbortSignal,
) {
  const sender = createWebhookSender({ allow: ['127.0.0.1'], resolver: toLoopback, ...options });
  const config = { id: 'w', taskId: 't', caller: 'c', dialect: '1.0' as const, url: receiver.url };
  return sender.post({ ...config, ...fields }, payload, 7, signal).finally(() => sender.close());
}

test('a POST carries the body, the token and the credentials together', async () => {
  const authentication = { schemes: ['Bearer', 'Basic'], credentials: 'x\n' };
  const result = await post({ url: `${receiver.url}/a?b=c`, token: 'tok', authentication });
  expect(result).toEqual({ outcome: 'delivered' });
  expect(receiver.posts).toMatchObject([{ path: '/a?b=c', body: { text: 'é😀' } }]);
  expect(receiver.posts[0]!.headers).toMatchObject({
    authorization: 'Bearer x',
    'x-a2a-notification-token': 'tok',
    'content-type': 'application/a2a+json',
    'content-length': String(Buffer.byteLength(payload.body)),
    'x-sparc-event-id': '7',
  });
});

test("a URL's user and password become Basic; a scheme alone sends nothing", async () => {
  await post({ url: receiver.url.replace('//', '//me:p%40ss@') });
  await post({ authentication: { schemes: ['Bearer'] } });
  const sent = receiver.posts.map(({ headers }) => headers.authorization);
  expect(sent).toEqual([`Basic ${btoa('me:p@ss')}`, undefined]);
});

test('a name that turns private after registration is never connected to', async () => {
  const url = `http://hooks.test:${receiver.port}/`;
  const resolver = async () => [{ address: '8.8.8.8', family: 4 }];
  await createWebhookSender({ resolver }).check(url);
  const result = await post({ url }, { allow: [] });
  expect(result).toEqual({ outcome: 'failed', reason: expect.stringContaining('not a public') });
  expect(await post({}, { allow: [] })).toEqual(result);
  expect(receiver.posts).toEqual([]);
});

test('a listed name is reached at the address that the resolver gave', async () => {
  await post({ url: `http://hooks.test:${receiver.port}/` }, { allow: ['hooks.test'] });
  expect(receiver.posts[0]?.headers.host).toBe(`hooks.test:${receiver.port}`);
});

test('a redirect is a failure, and is not followed', async () => {
  receiver.answer = (_, response) => (response.setHeader('Location', `${receiver.url}/moved`), 307);
  expect(await post()).toEqual({ outcome: 'failed', reason: expect.stringContaining('Redirects') });
  expect(receiver.posts).toHaveLength(1);
});

test.each([
  [204, { outcome: 'delivered' }],
  [413, { outcome: 'refused' }],
  [401, { outcome: 'failed' }],
  [429, { outcome: 'failed', retryAfterMs: 3000 }],
])('HTTP %i is %j', async (status, result) => {
  receiver.answer = (_, response) => (response.setHeader('Retry-After', '3'), status);
  expect(await post()).toMatchObject(result);
});

test('a silent receiver times out, and an abort is not blamed on it', async () => {
  receiver.answer = () => undefined;
  expect(await post({}, { timeoutMs: 50 })).toEqual({
    outcome: 'failed',
    reason: 'No reply within 50 ms.',
  });
  await expect(post({}, {}, AbortSignal.timeout(50))).rejects.toMatchObject({
    name: 'TimeoutError',
  });
});

test('a 200 whose body never ends still counts', async () => {
  receiver.answer = (_, response) => void response.write('x'.repeat(100_000));
  expect(await post({}, { timeoutMs: 3_600_000 })).toEqual({ outcome: 'delivered' });
});

test('https is really TLS, and a failure quotes nothing of the URL', async () => {
  const url = `https://me:secret@secret.test:${receiver.port}/secret?secret`;
  const result = await post({ url }, { allow: ['secret.test'] });
  expect(result).toEqual({
    outcome: 'failed',
    reason: expect.stringMatching(/\((EPROTO|ERR_SSL\w+)\)/),
  });
  expect(JSON.stringify(result)).not.toContain('secret');
});

test('registration refuses what could never be sent, but not a name that is down', async () => {
  const url = 'https://hooks.test/';
  await expect(createWebhookSender({ resolver: toLoopback }).check(url)).rejects.toThrow(
    PermanentError,
  );
  const sender = createWebhookSender({ resolver: () => Promise.reject(new Error('EAI_AGAIN')) });
  await expect(sender.check(url)).resolves.toBeUndefined();
  await expect(sender.check(url, { token: 'a\r\nX-Other: b' })).rejects.toThrow('token must be');
  const authentication = { schemes: ['Bearer x'], credentials: 'y' };
  await expect(sender.check(url, { authentication })).rejects.toThrow('scheme must be');
  await expect(sender.check('https://me:100%@hooks.test/')).rejects.toThrow('%25');
});
