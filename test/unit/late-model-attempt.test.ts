import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { createDraftingActivities } from '../../activities/model/drafting';
import { ModelBusyError } from '../../src/domain/errors';
import { openStore } from '../../src/store';
import { artifact, createTask, silent, status, text } from './store/fixtures';

const draftOf = (content: string) => ({ content, notices: [], inputTokens: 1, outputTokens: 1 });

/** Starts an attempt whose model stalls until `resume`. Later attempts are answered at once. */
async function stalledAttempt(finish) {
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
    .mockImplementation(async (_id, _brief, _assignment, call) => {
      call.onText('On time.');
      return draftOf('On time.');
    });
  const { callModel } = createDraftingActivities({
    store,
    author: { write },
    logger: silent,
  } as any);
  const attempt = (number: number, runId = 'run') =>
    new MockActivityEnvironment(
      { attempt: number, workflowExecution: { workflowId: task.id, runId } },
      { logger: new DefaultLogger('ERROR') },
    ).run(callModel, { brief: {}, assignment: { step: 'review' }, streamTo: 'review.md' });

  const late = attempt(1).catch(() => undefined);
  const goOn: any = await hasStalled;
  return { store, task, attempt, resume: () => (goOn(), late) };
}

describe.each([
  ['ends', () => draftOf('Late.')],
  ['fails', () => Promise.reject(new ModelBusyError('Overloaded.'))],
])('a given-up attempt that %s', (_, finish) => {
  test('writes nothing after the next one was answered', async () => {
    const { store, task, attempt, resume } = await stalledAttempt(finish);
    await attempt(2);
    await resume();

    expect(await store.tasks.eventsAfter(task.id, 1, 9)).toMatchObject([
      { artifact: { parts: [{ text: 'On time.' }] } },
    ]);
    await store.close();
  });

  test('leaves alone the file that another run finished, and the question that it asks', async () => {
    const { store, task, attempt, resume } = await stalledAttempt(finish);
    await task.append(artifact('review.md', text('Whole.')), status('input-required'));
    const before = await task.read();
    await resume();
    expect(await task.read()).toEqual(before);

    await store.tasks.taskOfRun({ workflowId: task.id, runId: 'a later run' });
    await attempt(1, 'a later run');
    expect((await task.read()).artifacts).toMatchObject([{ parts: [{ text: 'On time.' }] }]);
    await store.close();
  });
});
