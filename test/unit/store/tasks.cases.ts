import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { PermanentError } from '../../../src/domain/errors';
import { InvalidPageTokenError } from '../../../src/domain/ports/task-store';
import {
  artifact,
  AWKWARD,
  chunk,
  createTask,
  message,
  newTask,
  range,
  status,
  text,
  type Stores,
} from './fixtures';

export function taskCases(on: Stores) {
  describe('tasks', () => {
    test('a new task is stored whole, with its submitted status as event 1', async () => {
      const wanted = newTask();
      const { task, created } = await on.store.tasks.create(wanted);
      const { message, ...fields } = wanted;
      expect(created).toBe(true);
      expect(task).toMatchObject({ ...fields, workflowId: wanted.id, seq: 1, history: [message] });
      expect(await on.other.tasks.get(task.caller, task.id)).toEqual(task);
      expect(await on.other.tasks.eventsAfter(task.id, 0, 10)).toMatchObject([
        { seq: 1, kind: 'status', status: { state: 'submitted' }, contextId: 'context' },
      ]);
    });

    test('racing sends with one dedupe key make one task, and another caller gets its own', async () => {
      const same = { caller: randomUUID(), dedupeKey: 'key' };
      const results = await Promise.all(
        range(1, 8).map((n) => (n % 2 ? on.store : on.other).tasks.create(newTask(same))),
      );
      expect(results.filter(({ created }) => created)).toHaveLength(1);
      expect(new Set(results.map(({ task }) => task.id)).size).toBe(1);
      expect((await on.store.tasks.create(newTask({ dedupeKey: 'key' }))).created).toBe(true);
    });

    test('another caller cannot see a task by its id, its context or a clash of ids', async () => {
      const task = await createTask(on.store);
      await task.append(artifact('a.md', text('secret')));
      const { tasks } = on.store;
      expect(await tasks.get('eve', task.id)).toBeUndefined();
      expect(await tasks.artifactHashes('eve', task.id)).toEqual({});
      expect((await tasks.list('eve', { limit: 5, contextId: task.contextId })).total).toBe(0);
      await expect(tasks.create(newTask({ id: task.id }))).rejects.toThrow('is taken');
      await createTask(on.store, { predecessorId: task.id });
      expect((await task.read()).successorId).toBeUndefined();
    });

    test('NULs, lone surrogates and very long names survive in every field', async () => {
      const odd =
        AWKWARD +
        range(1, 300)
          .map(() => randomUUID())
          .join('');
      const labels = { phase: odd, agentType: odd };
      const fields = { caller: odd, contextId: odd, labels, options: { [odd]: odd } };
      const first = message(odd, odd);
      const task = await createTask(on.store, { ...fields, message: first, dedupeKey: odd });
      await on.store.tasks.append(task.id, odd, [artifact(odd, text(odd))]);
      const page = await on.other.tasks.list(odd, { limit: 1, contextId: odd, ...labels });
      expect(page.tasks).toMatchObject([
        { ...fields, history: [first], artifacts: [{ name: odd, parts: [text(odd)] }] },
      ]);
      expect(await on.store.tasks.message(task.id, odd)).toEqual(first);
      expect(Object.keys(await task.artifactHashes())).toEqual([odd]);
      expect(await on.store.tasks.get(odd, odd)).toBeUndefined();
      expect(await on.store.tasks.countLive(odd.replace('\ud800', '\ud801'))).toBe(0);
    });

    test('a repeated append is written once, and an ended task never changes', async () => {
      const { id, read } = await createTask(on.store);
      const { tasks } = on.store;
      const ending = [status('completed'), status('working')];
      const results = await Promise.all(
        [tasks, on.other.tasks].map((t) => t.append(id, 'end', ending)),
      );
      expect(results.sort()).toEqual(['duplicate', 'written']);
      expect(await tasks.append(id, 'late', [status('failed')])).toBe('ended');
      expect(await read()).toMatchObject({ seq: 2, status: { state: 'completed' } });
      await expect(tasks.append('missing', 'key', [])).rejects.toThrow(PermanentError);
    });

    test('a failed append leaves nothing behind, not even its key', async () => {
      const task = await createTask(on.store);
      const broken = [chunk('a', 'x'), status('working', { timestamp: 'soon' })];
      await expect(on.store.tasks.append(task.id, 'key', broken)).rejects.toThrow('ISO 8601');
      expect(await task.read()).toMatchObject({ seq: 1, artifacts: [] });
      expect(await on.store.tasks.append(task.id, 'key', [status('working')])).toBe('written');
    });

    test('racing writers leave no gap, and each snapshot matches its number', async () => {
      const task = await createTask(on.store);
      const writers = [on.store, on.other, on.store].map(async ({ tasks }) => {
        for (let n = 0; n < 20; n++) await tasks.append(task.id, randomUUID(), [chunk('a', 'x')]);
      });
      for (let n = 0; n < 40; n++) {
        const { seq, artifacts } = await task.read();
        expect(artifacts[0]?.parts[0] ?? text('')).toEqual(text('x'.repeat(seq - 1)));
      }
      await Promise.all(writers);
      const events = await on.store.tasks.eventsAfter(task.id, 0, 100);
      expect(events.map(({ seq }) => seq)).toEqual(range(1, 61));
      expect(await on.store.tasks.eventsAfter(task.id, Number.MAX_SAFE_INTEGER, 9)).toEqual([]);
    });

    test('labels merge, metrics stay, and a slow clock never turns time back', async () => {
      const task = await createTask(on.store);
      const metrics = { durationMs: 1, modelCalls: 2, inputTokens: 3, outputTokens: 4, phases: {} };
      await task.append(
        status('working', { labels: { phase: 'red' }, metrics, timestamp: '2001-01-01T00:00:00Z' }),
        status('working', { labels: { phase: undefined, step: 'run' } }),
      );
      const labels = { agentType: 'coder', phase: 'red', step: 'run' };
      expect(await task.read()).toMatchObject({ labels, metrics });
      expect(await on.store.tasks.eventsAfter(task.id, 1, 9)).toMatchObject([
        { status: { timestamp: task.createdAt } },
        { labels },
      ]);
    });

    test('history holds questions, replies and the last word, but no progress notes', async () => {
      const task = await createTask(on.store);
      const [note, question, reply, last] = ['note', 'why?', 'so', 'done'].map((t) => message(t));
      await task.append(
        status('working', { message: note }),
        status('input-required', { message: question }),
        { kind: 'message', message: reply! },
        status('completed', { message: last }),
      );
      const { tasks } = on.store;
      const latest = async (historyLength?: number) =>
        (await tasks.get(task.caller, task.id, { historyLength }))!.history;
      expect(await latest()).toEqual([...task.history, question, reply, last]);
      expect(await latest(2)).toEqual([reply, last]);
      expect(await latest(0)).toEqual([]);
      expect(await tasks.message(task.id)).toEqual(task.history[0]);
      expect(await tasks.message(task.id, reply!.messageId)).toEqual(reply);
      expect(await tasks.message(task.id, note!.messageId)).toBeUndefined();
    });

    test('pages neither skip nor repeat tasks that share a timestamp', async () => {
      const caller = randomUUID();
      const ids: string[] = [];
      for (const n of range(0, 8)) {
        const task = await createTask(on.store, { caller, contextId: `c${n % 3}` });
        const timestamp = `2100-01-0${n < 8 ? 1 : 2}T00:00:00Z`;
        await task.append(
          status(n < 4 ? 'failed' : 'working', { timestamp, labels: { phase: `p${n % 2}` } }),
        );
        ids.push(task.id);
      }
      const list = (query: object) => on.store.tasks.list(caller, { limit: 3, ...query });
      const pages = [await list({})];
      while (pages.at(-1)!.nextPageToken)
        pages.push(await list({ pageToken: pages.at(-1)!.nextPageToken }));
      const seen = pages.flatMap(({ tasks }) => tasks.map(({ id }) => id));
      expect(pages.map(({ total }) => total)).toEqual([9, 9, 9]);
      expect(seen[0]).toBe(ids[8]);
      expect(seen.sort()).toEqual(ids.sort());
      expect((await list({ state: 'working', phase: 'p0' })).total).toBe(3);
      expect((await list({ contextId: 'c1', agentType: 'coder' })).total).toBe(3);
      expect((await list({ agentType: 'tester' })).total).toBe(0);
      expect((await list({ statusSince: '2100-01-02T01:00:00+01:00' })).total).toBe(1);
      expect(await on.store.tasks.countLive(caller)).toBe(5);
      for (const pageToken of ['invalid', AWKWARD, `${pages[0]!.nextPageToken}!`]) {
        await expect(list({ pageToken })).rejects.toThrow(InvalidPageTokenError);
      }
    });

    test('the reconciler is shown live tasks only, in id order', async () => {
      for (const id of ['~c', '~B', '~a', '~d']) await createTask(on.store, { id });
      await on.store.tasks.append('~a', 'end', [status('canceled')]);
      expect((await on.store.tasks.listLive('~', 2)).map(({ id }) => id)).toEqual(['~B', '~c']);
    });
  });

  describe('runs', () => {
    const taskOf = (workflowId: string, runId: string, carry?: string[]) =>
      on.store.tasks.taskOfRun({ workflowId, runId }, { carry });

    test('a further run of a live task, or the first run of an ended one, opens no successor', async () => {
      const [live, ended] = [await createTask(on.store), await createTask(on.store)];
      await ended.append(status('canceled'));
      expect((await taskOf(live.id, 'one'))?.id).toBe(live.id);
      expect((await taskOf(live.id, 'two'))?.id).toBe(live.id);
      expect((await taskOf(ended.id, 'one'))?.id).toBe(ended.id);
      expect(await taskOf('missing', 'one')).toBeUndefined();
    });

    test('a run that races an ending is never given a task that then ends', async () => {
      const first = await createTask(on.store);
      await taskOf(first.id, 'first');
      let task = { id: first.id };
      for (let round = 0; round < 20; round += 1) {
        const runCount = await on.store.tasks.countRuns(task.id);
        const [next, result] = await Promise.all([
          sleep(round % 4).then(() => taskOf(first.id, `run-${round}`)),
          sleep(2).then(() =>
            on.other.tasks.append(task.id, 'end', [status('failed')], { runCount }),
          ),
        ]);
        expect(result).toBe(next!.id === task.id ? 'outdated' : 'written');
        task = next!;
      }
    });

    test('an append whose condition no longer holds writes nothing, and leaves its key free', async () => {
      const { id } = await createTask(on.store);
      const append = (condition) => on.store.tasks.append(id, 'key', [chunk('a', 'x')], condition);
      await taskOf(id, 'one');
      await on.store.replies.put(id, 'call', 'Done.');
      expect(await append({ runCount: 0 })).toBe('outdated');
      expect(await append({ noReplyUnder: 'call' })).toBe('outdated');
      expect(await on.store.tasks.eventsAfter(id, 1, 9)).toEqual([]);
      await on.store.tasks.append(id, 'whole', [
        artifact('a', text('a')),
        status('input-required'),
      ]);
      expect(await append({ notFinishedSince: { artifactId: 'a', seq: 1 } })).toBe('outdated');
      expect(await append({ notWaiting: true })).toBe('outdated');
      const notFinishedSince = { artifactId: 'a', seq: 2 };
      expect(await append({ runCount: 1, noReplyUnder: 'other', notFinishedSince })).toBe(
        'written',
      );
    });

    test('a Reset finds the artifacts of its point, whatever runs and Resets came between', async () => {
      const { id, caller } = await createTask(on.store);
      const { tasks } = on.store;
      const write = (taskId: string, runId: string, activityId: string, name: string) =>
        tasks.append(taskId, runId + activityId, [
          { ...artifact(name, text(runId + activityId)), by: { runId, activityId } },
        ]);
      async function reset(runId: string, ...ended: string[]) {
        const findResetPoint = async () => [{ runId: 'b', ended: new Set(ended) }];
        const task = (await tasks.taskOfRun({ workflowId: id, runId }, { findResetPoint }))!;
        await tasks.append(task.id, 'end', [status('failed')]);
        const { artifacts } = (await tasks.get(caller, task.id))!;
        return Object.fromEntries(artifacts.map(({ name, parts }: any) => [name, parts[0].text]));
      }
      await taskOf(id, 'a');
      await write(id, 'a', '1', 'x');
      await write(id, 'a', '2', 'y');
      // Continued as new.
      await taskOf(id, 'b');
      await write(id, 'b', '1', 'x');
      await write(id, 'b', '2', 'x');
      await write(id, 'b', '3', 'z');
      expect(await reset('c', '1', '2')).toEqual({ x: 'b2', y: 'a2' });
      expect(await reset('d')).toEqual({ x: 'a1', y: 'a2' });
      expect(await reset('e', '1')).toEqual({ x: 'b1', y: 'a2' });
      expect(await reset('f', '1', '2', '3')).toEqual({ x: 'b2', y: 'a2', z: 'b3' });
    });

    test('a key that sorts before a stored one of its series is outdated', async () => {
      const { id } = await createTask(on.store);
      const under = (series: string, end: string) =>
        on.store.tasks.append(id, series + end, [status('working')], { lastKeyUnder: series });
      const results = [];
      for (const end of ['1z', '20', '1~', '20', '21']) results.push(await under('b:', end));
      results.push(await under('a:', '0'));
      expect(results).toEqual([
        'written',
        'written',
        'outdated',
        'duplicate',
        'written',
        'written',
      ]);
    });

    test('a Reset opens one successor however many writers race, and leaves the old task be', async () => {
      const task = await createTask(on.store);
      await taskOf(task.id, 'one');
      await task.append(chunk('a', 'x'), artifact('b', text('b')), chunk('a', 'y', true));
      await task.append(status('failed', { labels: { verdict: 'failed' } }));
      const before = await task.read();
      const run = { workflowId: task.id, runId: 'two' };
      const racers = await Promise.all(
        [on.store, on.other].map(({ tasks }) => tasks.taskOfRun(run)),
      );
      const next = (await on.store.tasks.get(task.caller, racers[0]!.id))!;
      expect(racers[1]!.id).toBe(next.id);
      const { contextId, options, history, artifacts } = before;
      expect(next).toMatchObject({
        contextId,
        options,
        history,
        artifacts,
        status: { state: 'submitted' },
      });
      expect(next).toMatchObject({ workflowId: task.id, predecessorId: task.id });
      expect(next.labels).toEqual({ agentType: 'coder' });
      expect(await task.read()).toEqual({ ...before, successorId: next.id });
      expect((await taskOf(task.id, 'one'))?.id).toBe(task.id);

      await on.store.tasks.append(next.id, 'end', [status('failed')]);
      const third = (await taskOf(task.id, 'three', ['b']))!;
      expect(third.predecessorId).toBe(next.id);
      expect(Object.keys(await on.store.tasks.artifactHashes(task.caller, third.id))).toEqual([
        'b',
      ]);
    });
  });
}
