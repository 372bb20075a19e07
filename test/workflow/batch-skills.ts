import { condition } from '@temporalio/workflow';
import { defineSkill } from '../../workflows/task';

export const echo = defineSkill(async ({ request, options }) => {
  if (options.refuse) throw new Error('No.');
  return request.text;
});

export const idle = defineSkill(() => condition(() => false).then(() => undefined));

export const delegating = defineSkill(async (task) => {
  const children = await Promise.all([
    task.startChild({ workflowType: 'echo', text: 'First.' }),
    task.startChild({ workflowType: 'echo', text: 'Second.', options: { refuse: true } }),
  ]);
  return JSON.stringify(await Promise.all(children.map(({ ended }) => ended)));
});

export const waiting = defineSkill(async (task) => (await task.awaitTask(task.request.text)).text);

export const planned = defineSkill(async (task) => {
  const child = await task.startChild({ hash: task.request.text });
  await task.status(child.taskId);
  return (await child.ended).text;
});
