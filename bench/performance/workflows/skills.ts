import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import { defineSkill } from '../../../workflows/task';
import { chunkNumber, EMPTY_STEPS, type Steps, TICKS, tickText } from '../workload';

const { emptyStep, awaitGate } = proxyActivities<Steps>({ startToCloseTimeout: '1 minute' });
const { tick } = proxyLocalActivities<Steps>({ startToCloseTimeout: '1 minute' });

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
  await awaitGate(gate, Number(share));
  for (let index = 0; index < TICKS; index++) {
    await task.artifact({ name: 'tick', text: tickText(index, await tick()) });
  }
  return 'Done.';
});

/** The request is the number of chunks. */
export const largeArtifact = defineSkill(async (task) => {
  const chunks = Number(task.request.text);
  for (let index = 0; index < chunks; index++) {
    const place = { append: index > 0, lastChunk: index === chunks - 1 };
    await task.artifact({ name: 'large.txt', text: chunkNumber(index), ...place });
  }
  return 'Done.';
});
