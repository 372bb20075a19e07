import { randomUUID } from 'node:crypto';
import { SendMessageRequest, TaskPushNotificationConfig, TaskState } from '@a2a-js/sdk';
import * as current from '@a2a-js/sdk/client';
import * as v03 from 'a2a-sdk-0.3/client';
import { startTaskHarness, type TaskHarness } from '../support/task-harness';
import {
  collect,
  sendParams,
  serveAgent,
  TEST_SKILLS_PATH,
  type ProtocolServer,
} from '../support/protocol-server';

let harness: TaskHarness;
let server: ProtocolServer;
// Only registered: this harness delivers no webhooks.
const url = 'https://receiver.test/hook';
const serviceParameters = { authorization: 'Bearer key-of-ada' };
const auth = { serviceParameters };

beforeAll(async () => {
  harness = await startTaskHarness({ workflowsPath: TEST_SKILLS_PATH });
  server = await serveAgent(harness, {}, { apiKeys: [{ caller: 'ada', key: 'key-of-ada' }] });
}, 120_000);

afterAll(async () => {
  await server.close();
  await harness.close();
});

describe.each(['JSONRPC', 'HTTP+JSON'] as const)('over %s', (transport) => {
  test('the official 1.0 client streams, follows up, adds a webhook and cancels', async () => {
    const { ClientFactory, ClientFactoryOptions } = current;
    const options = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, {
      preferredTransports: [transport],
    });
    const client = await new ClientFactory(options).createFromUrl(server.url);
    const request = (...args: Parameters<typeof sendParams>) =>
      SendMessageRequest.fromJSON(sendParams(...args));

    const events: any[] = await collect(
      client.sendMessageStream(request('Paint.', { skill: 'asking' }), auth),
    );
    expect(events.at(-1).payload.value.status.state).toBe(TaskState.TASK_STATE_INPUT_REQUIRED);
    const taskId = events[0].payload.value.id;
    const done: any = await client.sendMessage(request('Red.', {}, { taskId }), auth);
    expect(done.status.state).toBe(TaskState.TASK_STATE_COMPLETED);
    expect(done.status.message.parts[0].content.value).toContain('ada: Red.');

    const { id } = await server.start('guided', serviceParameters);
    const authentication = { scheme: 'Bearer', credentials: 'x' };
    const given = TaskPushNotificationConfig.fromJSON({ taskId: id, id: 'a', url, authentication });
    expect(await client.createTaskPushNotificationConfig(given, auth)).toEqual(given);
    const canceled = await client.cancelTask({ id, tenant: '', metadata: {} }, auth);
    expect(canceled.status?.state).toBe(TaskState.TASK_STATE_CANCELED);
    await expect(client.getTask({ id: 'none', tenant: '' }, auth)).rejects.toThrow(/not found/);
    expect((await client.getAgentCard(auth)).capabilities?.extensions[0]?.params?.caller).toBe(
      'ada',
    );
  });

  test('the official 0.3 client streams, follows up, adds a webhook and cancels', async () => {
    const { ClientFactory, ClientFactoryOptions } = v03;
    const options = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, {
      preferredTransports: [transport],
    });
    const client = await new ClientFactory(options).createFromUrl(server.url);
    const request = (text: string, skill?: string, taskId?: string): any => ({
      message: {
        kind: 'message',
        role: 'user',
        messageId: randomUUID(),
        taskId,
        parts: [{ kind: 'text', text }],
      },
      metadata: { sparc: { skill } },
    });

    const events: any[] = await collect(
      client.sendMessageStream(request('Paint.', 'asking'), auth),
    );
    expect(events.at(-1)).toMatchObject({ final: true, status: { state: 'input-required' } });
    const done: any = await client.sendMessage(request('Red.', undefined, events[0].id), auth);
    expect(done.status.state).toBe('completed');
    await expect(collect(client.resubscribeTask({ id: done.id }, auth))).rejects.toThrow(
      /already completed/,
    );

    const made: any = await client.sendMessage(request('Make.', 'everyArtifact'), auth);
    const partsOf = (name: string) =>
      made.artifacts.find((one: any) => one.artifactId === name).parts;
    expect(partsOf('chunks')).toMatchObject([{ text: 'abbc' }]);
    expect(partsOf('draft')).toMatchObject([{ text: 'second' }]);
    expect(partsOf('file')).toMatchObject([{ file: { bytes: 'AAE=' } }]);

    const { id } = await server.start('guided', serviceParameters);
    const config = { taskId: id, pushNotificationConfig: { id: 'a', url, token: 't' } };
    expect(await client.setTaskPushNotificationConfig(config, auth)).toMatchObject(config);
    expect(await client.listTaskPushNotificationConfig({ id }, auth)).toMatchObject([config]);
    await client.deleteTaskPushNotificationConfig({ id, pushNotificationConfigId: 'a' }, auth);
    expect(await client.listTaskPushNotificationConfig({ id }, auth)).toEqual([]);
    expect((await client.cancelTask({ id }, auth)).status.state).toBe('canceled');
    expect((await client.getAgentCard(auth)).securitySchemes?.apiKey).toMatchObject({
      type: 'apiKey',
    });
  });
});
