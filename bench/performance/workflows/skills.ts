import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import { defineSkill, LONG_ACTIVITY } from '../../../workflows/task';
import { chunkNumber, EMPTY_STEPS, placeOf, type Steps, TICKS, tickText } from '../workload';

const { emptyStep, awaitGate } = proxyActivities<Steps>({ startToCloseTimeout: '1 minute' });
const { publishTicks, publishChunks } = proxyActivities<Steps>(LONG_ACTIVITY);
const { tick, storeChunk } = proxyLocalActivities<Steps>({ startToCloseTimeout: '1 minute' });

export const emptySteps = defineSkill(async () => {
  for (let step = 0; step < EMPTY_STEPS; step++) await emptyStep();
  return 'Done.';
});

export const echo = defineSkill(async (task) => {
  await task.artifact({ name: 'echo.txt', text: task.request.text });
  return 'Done.';
});

/** The request is "gate GATE SHARE". */
export const ticks = defineSkill(async (task) => {
  const [, gate = '', share] = task.request.text.split(' ');
  await publishTicks(gate, Number(share));
  return 'Done.';
});

/** The same, with each event passing through the workflow. */
export const workflowTicks = defineSkill(async (task) => {
  const [, gate = '', share] = task.request.text.split(' ');
  await awaitGate(gate, Number(share));
  for (let index = 0; index < TICKS; index++) {
    await task.artifact({ name: 'tick', text: tickText(index, await tick()) });
  }
  await tick();
  return 'Done.';
});

/** The request is "CHUNKS WAY", where the way is `from-an-activity`, `by-hash` or `inline`. */
export const largeArtifact = defineSkill(async (task) => {
  const [count, way] = task.request.text.split(' ');
  const chunks = Number(count);
  if (way === 'from-an-activity') return publishChunks(chunks).then(() => 'Done.');
  for (let index = 0; index < chunks; index++) {
    const content =
      way === 'inline' ? { text: chunkNumber(index) } : { hash: await storeChunk(index) };
    await task.artifact({ ...placeOf(index, chunks), ...content });
  }
  return 'Done.';
});
