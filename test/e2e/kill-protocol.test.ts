import { randomUUID } from 'node:crypto';
import { eventsOf, sendParams, sseOf } from '../support/protocol-server';
import { CHUNK_REQUEST, startScriptedModel } from '../support/scripted-model';
import { callerOf, createStack, eventually } from '../support/stack';
import { startWebhookReceiver } from '../support/webhook-receiver';

jest.setTimeout(180_000);

const closers: (() => Promise<void>)[] = [];
afterAll(() => Promise.all(closers.map((close) => close())));

test('SIGKILL of the whole stack costs a stream, a webhook and a resend nothing', async () => {
  const [model, receiver] = await Promise.all([startScriptedModel(), startWebhookReceiver()]);
  const stack = createStack({
    ...model.env,
    SPARC_PUSH_ALLOW: `127.0.0.1:${receiver.port}`,
    SPARC_PUSH_TIMEOUT_SECONDS: '2',
    SPARC_PUSH_MAX_RETRY_SECONDS: '1',
  });
  closers.push(stack.close, model.close, receiver.close);
  const green = model.hold('green');
  const webhook = {
    url: receiver.url,
    token: randomUUID(),
    authentication: { scheme: 'Bearer', credentials: 'x' },
  };
  const request = {
    ...sendParams(CHUNK_REQUEST, { batchtoolsOptimized: false }),
    configuration: { taskPushNotificationConfig: webhook, returnImmediately: true },
  };
  // The receiver goes down early, so the kill falls while events wait for it.
  receiver.answer = () => (receiver.accepted().length < 3 ? 200 : 503);

  const first = await stack.start();
  const before = [];
  for await (const event of sseOf(await first.post('SendStreamingMessage', request))) {
    if (event.data) before.push(event);
    if (event.data?.result.artifactUpdate) break;
  }
  const { id, history } = before[0]!.data.result.task;
  await green.reached;
  await eventually(() => receiver.posts.some(({ status }) => status === 503));
  const temporal = stack.temporalPid();
  const killing = first.kill('SIGKILL');
  process.kill(temporal, 'SIGKILL');
  await killing;

  receiver.answer = () => 200;
  const second = await stack.start();
  const resume = async (lastEventId: number) => {
    const caller = callerOf(second.url, { 'last-event-id': String(lastEventId) });
    return eventsOf(await caller.post('SubscribeToTask', { id }));
  };
  const heard = [...before.slice(1), ...(await resume(before.at(-1)!.id))];
  expect(heard.map((event) => event.id - before[0]!.id - 1)).toEqual([...heard.keys()]);
  expect(heard.at(-1)!.data.result.statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
  expect(heard).toEqual(await resume(before[0]!.id));

  const { task } = await second.call('SendMessage', request);
  expect([task.id, task.history[0]]).toEqual([id, history[0]]);

  const delivered = () =>
    new Map(receiver.accepted().map((post) => [Number(post.headers['x-sparc-event-id']), post]));
  await eventually(() => delivered().has(heard.at(-1)!.id));
  expect([...delivered()].map(([seq, { body }]) => [seq, body])).toEqual(
    heard.map((event) => [event.id, event.data.result]),
  );
  for (const { headers } of receiver.posts) {
    expect(headers).toMatchObject({
      authorization: 'Bearer x',
      'x-a2a-notification-token': webhook.token,
    });
  }
});
