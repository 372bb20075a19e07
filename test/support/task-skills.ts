import {
  CancellationScope,
  condition,
  defineSignal,
  isCancellation,
  proxyActivities,
  setHandler,
  sleep,
} from '@temporalio/workflow';
import { defineSkill, LONG_ACTIVITY, TaskRejected } from '../../workflows/task';

// Small skills, each for one side of a task's life.

const { hold, fail, shout } = proxyActivities<{
  shout(hash: string): Promise<string>;
  hold(taskId: string): Promise<string>;
  fail(kind: string): Promise<string>;
}>(LONG_ACTIVITY);

export const echo = defineSkill(async (task) => {
  await task.status('Reading.', { phase: 'read', step: 'one' });
  await task.artifact({ name: 'request.json', data: task.request as any });
  task.note({
    labels: { step: 'last' },
    metrics: { durationMs: 1, modelCalls: 2, inputTokens: 3, outputTokens: 4, phases: {} },
  });
  return 'Echoed.';
});

export const everyArtifact = defineSkill(async (task) => {
  await Promise.all(
    ['a', 'b', 'b', 'c'].map((text, index) =>
      task.artifact({ name: 'chunks', text, append: index > 0, lastChunk: index === 3 }),
    ),
  );
  await task.artifact({ name: 'draft', text: 'first' });
  await task.artifact({ name: 'draft', text: 'second' });
  await task.artifact({ name: 'stored', hash: task.request.textHash });
  await task.artifact({ name: 'file', bytes: 'AAE=', filename: 'two.bin' });
  void task.artifact({ name: 'link', url: 'https://example.com/a' });
  return undefined;
});

export const shouting = defineSkill(async (task) => {
  await task.artifact({ name: 'loud', text: '> ', lastChunk: false });
  await task.artifact({ name: 'loud', hash: await shout(task.request.textHash), append: true });
  return undefined;
});

export const chronicle = defineSkill(async (task) => {
  for (const step of ['1', '2', '3']) {
    const text = await shout(step);
    await task.artifact({ name: 'log', text, append: true, lastChunk: false });
    await task.artifact({ name: 'latest', text: step });
    await task.artifact({ name: `step-${step}`, text });
  }
  return shout('end');
});

export const queueing = defineSkill(async (task) => {
  task.queue.status('One.');
  task.queue.artifact({ name: 'two', text: '2' });
  await task.queue.flush();
  task.queue.status('Three.');
  await task.artifact({ name: 'four', text: '4' });
  task.queue.artifact({ name: 'five', text: '5' });
  throw new Error('Six.');
});

export const asking = defineSkill(async (task) => {
  const answer = await task.ask('Which colour?', { phase: 'ask' });
  const others = await task.takeMessages();
  return `${answer.from}: ${answer.text}; others: ${others.map((other) => other.text).join()}`;
});

export const twoQuestions = defineSkill(async (task) => {
  const answers = Promise.all([task.ask('First?'), task.ask('Second?')]);
  await sleep(1);
  await task.record('Busy meanwhile.');
  return (await answers).map((answer) => answer.text).join();
});

/** Takes in guidance before each of its two questions, as SPARC does. */
export const approving = defineSkill(async (task) => {
  let go = false;
  setHandler(defineSignal('go'), () => void (go = true));
  await condition(() => go);
  const heard: string[] = [];
  for (const question of ['First?', 'Second?']) {
    heard.push(...(await task.takeMessages()).map(({ text }) => `unasked ${text}`));
    heard.push(`${question} ${(await task.ask(question)).text}`);
  }
  return heard.join(', ');
});

export const parenting = defineSkill(async (task) => {
  const child = await task.startChild({ hash: task.request.text });
  return (await child.ended).text;
});

export const interruptible = defineSkill(async (task) => {
  let go = false;
  setHandler(defineSignal('go'), () => void (go = true));
  return String(await task.askUntil('Shall I?', () => go));
});

export const impatient = defineSkill(async (task) => {
  const patience = new CancellationScope();
  setHandler(defineSignal('go'), () => patience.cancel());
  await patience.run(() => task.ask('Anyone?')).catch(() => undefined);
  return 'Gave up.';
});

export const guided = defineSkill(async (task) => {
  let go = false;
  setHandler(defineSignal('go'), () => void (go = true));
  await task.status('Waiting.');
  await condition(() => go);
  const first = await task.takeMessages();
  const second = await task.takeMessages();
  await task.status('Going on.');
  return JSON.stringify([first.map(({ from, text }) => `${from}: ${text}`), second]);
});

export const holding = defineSkill(async (task) => hold(task.taskId));

export const stubborn = defineSkill(async (task) => {
  try {
    await hold(task.taskId);
  } catch (error) {
    if (!isCancellation(error)) throw error;
    void task.status('Too late.');
    await CancellationScope.nonCancellable(() => task.artifact({ name: 'partial', text: 'half' }));
  }
  return 'Finished anyway.';
});

export const throwing = defineSkill<{ how: string }>(async (task) => {
  const { how } = task.options;
  task.note({ labels: { phase: 'doomed' } });
  if (how === 'plain') throw new TypeError('The plan is missing.');
  if (how === 'string') throw 'Only words.';
  if (how === 'reject') throw new TaskRejected('Not my kind of work.');
  if (how === 'lost-blob') await task.artifact({ name: 'lost', hash: '0'.repeat(64) });
  if (how === 'own-timeout') await CancellationScope.withTimeout(1, () => condition(() => false));
  return fail(how);
});

export const twoSteps = defineSkill(async (task) => {
  await fail('never');
  await task.artifact({ name: 'one', text: 'from step one' });
  await fail('never');
  await task.status('Step two.');
  const text = await fail('once').catch(async (error) => {
    await task.artifact({ name: 'post-mortem', text: 'it failed' });
    throw error;
  });
  await task.artifact({ name: 'two', text });
  return task.taskId;
});

export async function notASkill() {}
