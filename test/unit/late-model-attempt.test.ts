import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { createDraftingActivities } from '../../activities/sparc/drafting';
import { ModelBusyError } from '../../src/domain/errors';
import { openStore } from '../../src/store';
import { createTask, silent } from './store/fixtures';

const draftOf = (content: string) => ({ content, notices: [], inputTokens: 1, outputTokens: 1 });

test.each([
  ['ends', () => draftOf('Late.')],
  ['fails', () => Promise.reject(new ModelBusyError('Overloaded.'))],
])('an attempt that %s after the next one was answered writes nothing', async (_, finish) => {
  const store = await openStore({ file: ':memory:', logger: silent });
  const task = await createTask(store);
  let wake;
  const hasStalled = new Promise((resolve) => (wake = resolve));
  const write = jest
    .fn()
    .mockImplementationOnce(async (_id, _brief, _assignment, call) => {
      await new Promise(wake);
      call.onText('Late.');
      return finish();
    })
    .mockImplementationOnce(async (_id, _brief, _assignment, call) => {
      call.onText('On time.');
      return draftOf('On time.');
    });
  const { callModel } = createDraftingActivities({
    store,
    author: { write },
    logger: silent,
  } as any);
  const attempt = (number: number) =>
    new MockActivityEnvironment(
      { attempt: number, workflowExecution: { workflowId: task.id, runId: 'run' } },
      { logger: new DefaultLogger('ERROR') },
    ).run(callModel, { brief: {}, assignment: { step: 'review' }, streamTo: 'review.md' });

  const late = attempt(1).catch(() => undefined);
  const resume: any = await hasStalled;
  await attempt(2);
  resume();
  await late;

  expect(await store.tasks.eventsAfter(task.id, 1, 9)).toMatchObject([
    { artifact: { parts: [{ text: 'On time.' }] } },
  ]);
  await store.close();
});
