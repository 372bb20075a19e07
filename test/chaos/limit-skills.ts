import { condition, proxyActivities, sleep, upsertMemo } from '@temporalio/workflow';
import { defineSkill, LONG_ACTIVITY, untilFaults } from '../../workflows/task';

const { stumble } = proxyActivities<{ stumble(plan: string[]): Promise<string> }>({
  ...LONG_ACTIVITY,
  heartbeatTimeout: '2 seconds',
  retry: untilFaults(3),
});

export const stumbling = defineSkill<{ plan: string[] }>((task) => stumble(task.options.plan));

export const idle = defineSkill(async (task) => {
  await task.artifact({ name: 'early', text: 'kept' });
  await condition(() => false);
  return undefined;
});

/** Each memo is one event, and the cheapest kind. */
export const endless = defineSkill(async () => {
  for (;;) {
    for (let count = 0; count < 2000; count++) upsertMemo({ count });
    await sleep(1);
  }
});
