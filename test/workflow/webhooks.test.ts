import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import {
  createWebhookActivities,
  type WebhookActivityDeps,
} from '../../activities/task/webhook-activities';
import { webhookPayload } from '../../src/a2a/webhook-payload';
import type { PushConfig } from '../../src/domain/ports/push-store';
import {
  startWebhookDispatcher,
  webhookWorkflowId,
  type WebhookDispatcherOptions,
} from '../../src/temporal/webhook-dispatcher';
import { createWebhookSender } from '../../src/webhooks';
import { eventually, startTaskHarness, type TaskHarness } from '../support/task-harness';
import {
  startWebhookReceiver,
  type ReceivedPost,
  type WebhookReceiver,
} from '../support/webhook-receiver';
import { chunk, createTask, range, status } from '../unit/store/fixtures';

const NEVER = 3_600_000;
let harness: TaskHarness;
let receiver: WebhookReceiver;
let attempts: string[];

beforeEach(async () => {
  [harness, receiver] = await Promise.all([
    startTaskHarness({ worker: false }),
    startWebhookReceiver(),
  ]);
  attempts = [];
});

const stops: (() => Promise<void>)[] = [];
afterEach(async () => {
  await Promise.all(stops.splice(0).map((stop) => stop()));
  await Promise.all([harness.close(), receiver.close()]);
});

/** What one server process runs. Hints alone drive it, apart from the sweep at its start. */
async function startProcess(
  deps: Partial<WebhookActivityDeps> = {},
  retry: WebhookDispatcherOptions['retry'] = {},
) {
  const { store, logger, client, settings } = harness;
  const sender = createWebhookSender({ allow: ['127.0.0.1'], timeoutMs: NEVER });
  const onAttempt = (outcome: string) => attempts.push(outcome);
  const own = { store, logger, sender, payload: webhookPayload, onAttempt, lingerMs: 10 };
  const worker = await harness.startWorker({
    webhookActivities: createWebhookActivities({ ...own, ...deps }),
    maxConcurrentActivities: 2,
  });
  const dispatcher = startWebhookDispatcher({
    ...{ client, store, logger, taskQueue: settings.taskQueue, sweepMs: NEVER },
    retry: { firstDelayMs: 10, maxDelayMs: 40, ...retry },
  });
  const stop = async () =>
    void (await Promise.all([dispatcher.stop(), worker.stop()]), sender.close());
  stops.push(stop);
  return stop;
}

async function watchedTask(fields: Partial<PushConfig> = {}) {
  const task = await createTask(harness.store);
  const webhook = { id: 'hook', taskId: task.id, caller: task.caller };
  await harness.store.push.put({ ...webhook, url: receiver.url, dialect: '1.0', ...fields }, 0);
  return { ...task, workflow: harness.client.workflow.getHandle(webhookWorkflowId(webhook)) };
}

const seqOf = (post: ReceivedPost) => Number(post.headers['x-sparc-event-id']);
const caughtUp = () => eventually(async () => (await harness.store.push.behind()).length === 0);

test('two processes deliver each event once and in order, in the dialect of each webhook', async () => {
  await Promise.all([startProcess(), startProcess()]);
  const authentication = { schemes: ['Bearer'], credentials: 'x' };
  const task = await watchedTask({ url: `${receiver.url}/new`, token: 'tok', authentication });
  const old = { id: 'old', url: `${receiver.url}/old`, dialect: '0.3' } as const;
  await harness.store.push.put({ ...old, taskId: task.id, caller: task.caller }, 0);
  await task.append(status('working'));
  for (const n of range(1, 10)) {
    await task.append(chunk('a.md', 'x', n === 10));
    await sleep(n * 10);
  }
  await task.append(status('completed'));
  await caughtUp();

  const [v10, v03] = ['/new', '/old'].map((to) => receiver.posts.filter(({ path }) => path === to));
  expect(v10!.map(seqOf)).toEqual(range(1, 13));
  expect(v10!.at(-1)!.body.statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
  for (const { headers } of v10!) {
    expect(headers).toMatchObject({ authorization: 'Bearer x', 'x-a2a-notification-token': 'tok' });
  }
  expect(v03!.map(({ body }) => `${body.kind} ${body.status.state}`)).toEqual([
    'task submitted',
    'task working',
    'task completed',
  ]);
});

test("delivery outlasts the receiver's outage and our restart, and spills no secret", async () => {
  receiver.answer = (post) => (seqOf(post) === 1 ? 200 : 503);
  const stop = await startProcess();
  const authentication = { schemes: ['Bearer'], credentials: 's3cret' };
  const task = await watchedTask({
    url: `${receiver.url}/s3cret`,
    token: 's3cret',
    authentication,
  });
  await task.append(status('working'));
  await eventually(() => receiver.posts.length >= 4);
  await stop();

  await task.append(status('completed'));
  const unseen = await watchedTask({ url: `${receiver.url}/unseen` });
  const history = await task.workflow.fetchHistory();
  receiver.answer = () => 200;
  await startProcess();
  await caughtUp();

  const [first, second] = [task, unseen].map(({ id }) =>
    receiver.accepted().filter(({ body }) => body.statusUpdate.taskId === id),
  );
  expect([first!.map(seqOf), second!.map(seqOf)]).toEqual([[1, 2, 3], [1]]);
  const recorded = JSON.stringify(history.events).replace(/"data":"([^"]*)"/g, (_, data) =>
    atob(data),
  );
  for (const record of [recorded, inspect(harness.logs, { depth: 9 })]) {
    expect(record).toContain('HTTP 503');
    expect(record).not.toContain('s3cret');
  }
});

test('a receiver that stays down is given up, and a later event is tried afresh', async () => {
  receiver.answer = () => 500;
  await startProcess({}, { firstDelayMs: 100, maxDelayMs: 200, giveUpAfterMs: 400 });
  const task = await watchedTask();
  await caughtUp();
  await expect(task.workflow.result()).rejects.toMatchObject({
    cause: { message: 'Gave up after 4 attempts. The receiver answered HTTP 500.' },
  });
  expect(attempts).toEqual(['failed', 'failed', 'failed', 'failed', 'abandoned']);
  const reason = 'Gave up after 4 attempts. The receiver answered HTTP 500.';
  expect((await task.read()).labels.webhookFailures).toEqual([
    { id: 'hook', reason, firstEvent: 1, lastEvent: 1 },
  ]);

  receiver.answer = () => 200;
  await task.append(status('completed'));
  await caughtUp();
  expect(receiver.accepted().map(seqOf)).toEqual([2]);
});

test('a give-up shows on a task that has ended, and has been read since', async () => {
  receiver.answer = () => 500;
  const task = await watchedTask();
  await task.append(status('completed'));
  expect((await task.read()).labels.webhookFailures).toBeUndefined();
  await startProcess({}, { giveUpAfterMs: 0 });
  await caughtUp();
  expect((await task.read()).labels.webhookFailures).toMatchObject([
    { firstEvent: 1, lastEvent: 2 },
  ]);
});

test('a refused event does not hold up the last one, and a deleted webhook gets no more', async () => {
  receiver.answer = (post) => (post.path === '/gone' ? 503 : seqOf(post) === 2 ? 413 : 200);
  await startProcess();
  const [task, gone] = [await watchedTask(), await watchedTask({ url: `${receiver.url}/gone` })];
  await task.append(chunk('a.md', 'large'), status('completed'));
  await eventually(() => attempts.includes('failed'));
  await harness.store.push.delete(gone.caller, gone.id, 'hook');
  await gone.workflow.result();
  await caughtUp();
  expect(receiver.accepted().map(seqOf)).toEqual([1, 3]);
  expect((await task.read()).labels.webhookFailures).toMatchObject([
    { firstEvent: 2, lastEvent: 2 },
  ]);
});

test("receivers that hang take no slot from tasks' activities, nor stop other webhooks", async () => {
  receiver.answer = (post) => (post.path === '/hang' ? undefined : 200);
  await startProcess();
  for (let n = 0; n < 3; n++) await watchedTask({ url: `${receiver.url}/hang` });
  // More hang at once than the tasks' queue has slots.
  await eventually(() => receiver.posts.length === 3);
  await watchedTask();
  await eventually(() => receiver.accepted().length === 1);
  expect(attempts).not.toContain('failed');
});

test('a long backlog moves on to a new run, so that history stays short', async () => {
  const task = await watchedTask();
  await task.append(...range(1, 53).map(() => chunk('a.md', 'x')), status('completed'));
  await startProcess({ turnMs: 0 });
  await caughtUp();
  await task.workflow.result();
  expect(receiver.posts.map(seqOf)).toEqual(range(1, 55));
  expect((await task.workflow.describe()).historyLength).toBeLessThan(100);
});
