import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  artifact,
  AWKWARD,
  chunk,
  createTask,
  never,
  range,
  seqsOf,
  status,
  until,
  type Stores,
} from './fixtures';

export function feedCases(on: Stores) {
  describe('feed', () => {
    test('1,000 followers of another store each get every event once, whenever they join', async () => {
      const task = await createTask(on.store);
      const followers: Promise<number[]>[] = [];
      for (const round of range(1, 20)) {
        for (let n = 0; n < 50; n++)
          followers.push(seqsOf(on.other.feed.follow(task.id, 0, never())));
        await task.append(chunk('a', 'x'), status(round < 20 ? 'working' : 'completed'));
        await sleep(5);
      }
      const logs = (await Promise.all(followers)).map(String);
      expect(new Set(logs)).toEqual(new Set([String(range(1, 41))]));
    });

    test('a stalled follower holds nobody up, and catches up from the log', async () => {
      const task = await createTask(on.store);
      const stalled = on.store.feed.follow(task.id, 0, never())[Symbol.asyncIterator]();
      expect((await stalled.next()).value.seq).toBe(1);
      const quick = seqsOf(on.store.feed.follow(task.id, 1, never()));
      await task.append(...range(1, 600).map(() => chunk('a', 'x')), status('completed'));
      expect(await quick).toEqual(range(2, 602));
      expect(await seqsOf({ [Symbol.asyncIterator]: () => stalled })).toEqual(range(2, 602));
    });

    test("a follower gets the log's own events, whichever store wrote each", async () => {
      const task = await createTask(on.store);
      const hash = await on.store.blobs.put(task.caller, 'by hash');
      const following = on.store.feed.follow(task.id, 0, never())[Symbol.asyncIterator]();
      const heard = [(await following.next()).value];
      const data = { count: 1 };
      const writes = [
        [on.store, artifact('a', { kind: 'data', data })],
        [on.store, artifact('b', { kind: 'stored', as: 'text', hash })],
        [on.other, chunk('c', 'x')],
        [on.store, chunk('c', AWKWARD)],
        [on.store, status('completed', { labels: { phase: undefined } })],
      ] as const;
      for (const [index, [store, event]] of writes.entries()) {
        await store.tasks.append(task.id, String(index), [event]);
        data.count += 1;
        // The other store's event is not waited for, so the next may overtake its hint.
        if (store === on.store) heard.push((await following.next()).value);
      }
      heard.push((await following.next()).value);
      expect(heard).toStrictEqual(await on.other.tasks.eventsAfter(task.id, 0, 10));
      expect((await following.next()).done).toBe(true);
    });

    test('following an ended or unknown task never hangs', async () => {
      const task = await createTask(on.store);
      await task.append(status('input-required'), status('canceled'));
      const follow = (id: string, seq: number) => seqsOf(on.store.feed.follow(id, seq, never()));
      expect(await follow(task.id, 1)).toEqual([2, 3]);
      expect(await follow(task.id, 3)).toEqual([]);
      expect(await follow(task.id, 99)).toEqual([]);
      expect(await follow('missing\0', 0)).toEqual([]);
    });

    test('an abort ends a waiting follower, frees its signal and spares the others', async () => {
      const task = await createTask(on.store);
      const abort = new AbortController();
      const leaving = on.store.feed.follow(task.id, 0, abort.signal)[Symbol.asyncIterator]();
      const staying = seqsOf(on.store.feed.follow(task.id, 0, never()));
      await leaving.next();
      const waiting = leaving.next();
      await sleep(10);
      abort.abort();
      expect((await waiting).done).toBe(true);
      expect(getEventListeners(abort.signal, 'abort')).toEqual([]);
      await task.append(status('completed'));
      expect(await staying).toEqual([1, 2]);
    });

    test("hints cross to another store, and a listener's fault fails no write", async () => {
      const hinted = new Set<string>();
      const stops = [
        on.other.feed.onChange((id) => hinted.add(id)),
        on.store.feed.onChange(() => {
          throw new Error('faulty listener');
        }),
      ];
      const task = await createTask(on.store);
      await until(() => hinted.has(task.id));
      expect(await task.append(status('working'))).toBe('written');
      stops.forEach((stop) => stop());
    });
  });
}
