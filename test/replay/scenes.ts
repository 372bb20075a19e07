import { webhookWorkflowId } from '../../src/temporal/webhook-dispatcher';
import { bundled, PAGES_REQUEST, PAGES_SCRIPT } from '../repo/pages-project';
import { CHUNK_CODE, fenced, type ScriptedModel } from '../support/scripted-model';
import { paramsOf, type Sending } from '../support/sparc-server';
import { type callerOf, eventually } from '../support/stack';
import type { WebhookReceiver } from '../support/webhook-receiver';
import { LASTING_NAMESPACE } from './releases';

const WRONG = fenced(CHUNK_CODE.replace('i < items.length', 'i + size <= items.length'));
const ONE_CALL = { sparcPhase: 'pseudocode' };

/** Uses the server in each way that shapes a history. Gives the workflow ids by name. */
export async function playScenes(
  server: ReturnType<typeof callerOf>,
  model: ScriptedModel,
  receiver: WebhookReceiver,
): Promise<Record<string, string>> {
  async function send(sending: Sending = {}): Promise<string> {
    const id = server.call('message/send', paramsOf(sending)).then((task) => task.id);
    if (sending.script) model.useFor(id, sending.script);
    return id;
  }

  async function reaches(state: string, sent: string | Promise<string>) {
    const task = await server.ended(await sent);
    expect(task.status).toMatchObject({ state });
    return task.id as string;
  }

  async function steered() {
    const taskId = await send({
      options: { agentType: 'architect', approve: ['specification'], onFailure: 'pause' },
      script: { pseudocode: [{ status: 400, message: 'Not this one.' }, 'Step through.'] },
    });
    const asks = (question: RegExp) =>
      eventually(async () => {
        const { status } = await server.call('tasks/get', { id: taskId });
        return status.state === 'input-required' && question.test(status.message.parts[0].text);
      });
    await asks(/specification phase is done/);
    await send({ text: 'approve', message: { taskId } });
    await asks(/pseudocode phase failed/);
    await server.call('sparc/phase/retry', { taskId, guidance: 'Keep it short.' });
    await eventually(() =>
      model.calls.some((it) => it.taskId === taskId && it.step === 'architecture'),
    );
    return reaches('completed', taskId);
  }

  async function canceled() {
    const script = { pseudocode: () => new Promise<never>(() => undefined) };
    const id = await send({ options: ONE_CALL, script });
    await eventually(() => model.calls.some(({ taskId }) => taskId === id));
    await server.call('tasks/cancel', { id });
    return reaches('canceled', id);
  }

  async function batch(operation: string, tasks: unknown[]) {
    const configuration = { blocking: false };
    const { id } = await server.call('batchtools/execute', { operation, tasks, configuration });
    const { metadata } = await server.ended(id);
    expect(metadata.sparc.items).toMatchObject({ succeeded: tasks.length });
    return id as string;
  }

  /** Its first POST fails, so the history has a wait. */
  async function webhook(taskId: string) {
    receiver.posts.length = 0;
    receiver.answer = () => (receiver.posts.length === 1 ? 503 : 200);
    const pushNotificationConfig = { id: 'hook', url: receiver.url, token: 'token-of-the-tests' };
    await server.call('tasks/pushNotificationConfig/set', { taskId, pushNotificationConfig });
    await eventually(() => receiver.accepted().length > 0);
    return webhookWorkflowId({ taskId, id: 'hook' });
  }

  const failing = { sparcPhase: 'refinement', candidates: 2, repairRounds: 1 };
  const first = await allOf({
    'sparc-completed': reaches('completed', send({ script: { green: WRONG } })),
    'sparc-failed': reaches(
      'failed',
      send({ options: failing, script: { green: WRONG, repair: WRONG } }),
    ),
    'repository-completed': reaches(
      'completed',
      send({ text: PAGES_REQUEST, files: bundled(), script: PAGES_SCRIPT }),
    ),
    'sparc-canceled': canceled(),
    'sparc-approved-and-retried': steered(),
  });
  const done = first['sparc-completed']!;
  const successor = server.call('sparc/phase/retry', { taskId: done, phase: 'completion' });
  const second = await allOf({
    'sparc-successor': reaches('completed', (await successor).id),
    'batch-analysis': batch('parallel_analysis', [done]),
    'batch-optimization': batch('batch_optimization', [done]),
    'batch-processing': batch('concurrent_processing', [paramsOf({ options: ONE_CALL }), done]),
    'webhook-delivery': webhook(done),
  });

  const data = { indent: 2, note: 'naïve ✓' };
  await server.call('memory/store', {
    namespace: LASTING_NAMESPACE,
    key: 'style',
    data,
    ttl: null,
  });
  const options = { ...ONE_CALL, approve: ['pseudocode'] };
  const files = { 'logo.bin': Uint8Array.of(0, 255, 1, 254) };
  const waiting = await reaches('input-required', send({ options, files }));
  return { ...first, ...second, 'sparc-waiting': waiting };
}

async function allOf(scenes: Record<string, Promise<string>>): Promise<Record<string, string>> {
  const named = Object.entries(scenes).map(async ([name, id]) => [name, await id]);
  return Object.fromEntries(await Promise.all(named));
}
