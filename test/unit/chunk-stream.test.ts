import { ChunkStream } from '../../activities/model/chunk-stream';
import { openStore } from '../../src/store';
import { createTask, silent } from './store/fixtures';

afterEach(() => jest.useRealTimers());

test('text after a pause is written at once, and a steady flow is gathered', async () => {
  jest.useFakeTimers();
  const store = await openStore({ file: ':memory:', logger: silent });
  const { id: taskId } = await createTask(store);
  const target = { taskId, key: 'key', name: 'a.md', by: { runId: 'run', activityId: '1' } };
  const stream = new ChunkStream(store.tasks, target, silent.error);
  const chunks = async () =>
    (await store.tasks.eventsAfter(taskId, 1, 9)).map((event: any) => event.artifact.parts[0].text);
  const say = (text: string, thenMs: number) => {
    stream.push(text);
    return jest.advanceTimersByTimeAsync(thenMs);
  };

  await say('a', 5);
  await say('b', 5);
  await say('c', 5);
  expect(await chunks()).toEqual(['a']);
  await jest.advanceTimersByTimeAsync(300);
  await say('d', 5);
  await say('e', 5);
  expect(await chunks()).toEqual(['a', 'bc', 'd']);
  await stream.close();
  expect(await chunks()).toEqual(['a', 'bc', 'd', 'e']);
  await store.close();
});
