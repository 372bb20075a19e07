import { activityInfo } from '@temporalio/activity';
import { publishArtifact, taskFiles } from '../../activities/task/skill-files';
import { UnavailableError } from '../../src/domain/errors';
import type { Task } from '../../src/domain/task';
import { historyOf, reset, resetToStart } from '../support/reset';
import { SKILLS_PATH } from '../support/task-activities';
import {
  eventually,
  startTaskHarness,
  statusText,
  type TaskHarness,
} from '../support/task-harness';

let h: TaskHarness;
/** The body of whichever activity the test's skill calls. */
let step: (attempt: number, argument: string) => Promise<string>;

beforeAll(async () => {
  const activity = (argument: string) => step(activityInfo().attempt, argument);
  const activities = { hold: activity, shout: activity, fail: activity };
  h = await startTaskHarness({ workflowsPath: SKILLS_PATH, activities });
});
afterEach(() => jest.restoreAllMocks());
afterAll(() => h.close());

const run = async (skill: string) => h.ended((await h.startTask(skill)).id);
const begin = (text: string) => publishArtifact({ name: 'log', text, lastChunk: false });
const add = (text: string, name = 'log') =>
  publishArtifact({ name, text, append: true, lastChunk: false });
const textsOf = ({ artifacts }: Task) =>
  Object.fromEntries(
    artifacts.map(({ name, parts }) => [name, parts.map((part: any) => part.text).join('|')]),
  );

function gate() {
  let open!: () => void;
  return { opened: new Promise<void>((resolve) => (open = resolve)), open };
}

test('chunks show while the activity runs, in order, and none enters the history', async () => {
  const seen = gate();
  step = async () => {
    await Promise.all([begin('Zebra '), add('a'), add('b'), add('b')]);
    await seen.opened;
    const hash = await (await taskFiles()).put('!');
    await publishArtifact({ name: 'log', hash, append: true });
    return 'Done.';
  };
  const { id } = await h.startTask('holding');
  await h.until(id, (task) => textsOf(task).log === 'Zebra abb');
  seen.open();
  const task = await h.ended(id);
  expect(
    await h.store.blobs.readText('alice', (await h.store.tasks.artifactHashes('alice', id)).log!),
  ).toBe('Zebra abb!');
  const history = JSON.stringify(await historyOf(h, task), (_, value) =>
    value?.data instanceof Uint8Array ? Buffer.from(value.data).toString() : value,
  );
  expect(history).toContain('hold');
  expect(history).not.toContain('Zebra');
});

test('a retry starts its own artifact over, and the attempt before it cannot spoil that', async () => {
  const retried = gate();
  let late: Promise<unknown> | undefined;
  step = async (attempt) => {
    await begin(`${attempt}:`);
    await add('a');
    if (attempt === 1) {
      await add('b');
      late = retried.opened.then(() => Promise.allSettled([add('late'), begin('late')]));
      throw new Error('Lost.');
    }
    retried.open();
    await late;
    await add('c');
    return 'Done.';
  };
  expect(textsOf(await run('holding'))).toEqual({ log: '2:ac' });
  const refused = { reason: { message: 'A later attempt has taken log over.' } };
  expect(await late).toMatchObject([refused, refused]);
});

test("a retry adds no chunk twice to the workflow's artifact", async () => {
  step = async (attempt) => {
    for (const text of ['a', 'a', 'b'].slice(0, attempt + 1)) await add(text, 'loud');
    if (attempt === 1) throw new Error('Lost.');
    return (await taskFiles()).put('.');
  };
  expect(textsOf(await run('shouting'))).toEqual({ loud: '> aab.' });
});

test('a chunk whose answer was lost in an outage is neither doubled nor fatal', async () => {
  const { append } = h.store.tasks;
  step = async (attempt) => {
    await begin('a');
    jest.spyOn(h.store.tasks, 'append').mockImplementationOnce(async (...args) => {
      await append(...args);
      throw new UnavailableError('database', 'Down.');
    });
    await add('b');
    return `Attempt ${attempt}.`;
  };
  const task = await run('holding');
  expect([statusText(task), textsOf(task)]).toEqual(['Attempt 1.', { log: 'ab' }]);
});

test('an artifact with no content fails the task with the cause', async () => {
  step = () => publishArtifact({ name: 'log' } as any).then(() => 'Done.');
  expect(statusText(await run('holding'))).toContain('needs one of text, data, bytes, url or hash');
});

test("a Reset's successor keeps what an activity published before the reset point", async () => {
  let calls = 0;
  step = async () => {
    if (++calls === 1) await publishArtifact({ name: 'log', text: 'first' });
    return 'Worked.';
  };
  const task = await run('twoSteps');
  await h.handle(task).result();
  const last = (await historyOf(h, task)).findLast((it) => it.activityTaskScheduledEventAttributes);
  await reset(h, task, last!.activityTaskScheduledEventAttributes!.workflowTaskCompletedEventId);
  const { successorId } = await h.until(task.id, (it) => it.successorId);
  expect(textsOf(await h.ended(successorId!))).toMatchObject({ log: 'first', two: 'Worked.' });
});

describe.each(['ended', 'live'])(
  'a Reset takes the artifacts of a task that is %s back',
  (kind) => {
    test('to its point, also after other Resets and from an earlier run', async () => {
      const passes: Record<string, string>[] = [];
      let [letter, id, isFirstStep] = ['a', '', false];
      const latest = async () => {
        for (let next; (next = (await h.get(id)).successorId);) id = next;
        return h.get(id);
      };
      const over = gate();
      const reachedEnd = new Set<string>();
      step = async (_, number) => {
        const own = letter;
        await taskFiles();
        if (isFirstStep) passes.push(textsOf(await latest()));
        isFirstStep = false;
        if (number !== 'end') return add(`${own}${number}`).then(() => '. ');
        reachedEnd.add(own);
        if (kind === 'live') await over.opened;
        return 'Done.';
      };
      const task = await h.startTask('chronicle');
      id = task.id;
      const log = async () => {
        await eventually(() => reachedEnd.has(letter));
        if (kind === 'ended') await h.handle(task).result();
        return textsOf(await latest()).log;
      };
      expect(await log()).toBe('a1. a2. a3. ');
      const { runId: firstRun } = await h.handle(task).describe();
      const points = (await historyOf(h, task)).flatMap(
        (it) => it.activityTaskScheduledEventAttributes?.workflowTaskCompletedEventId ?? [],
      );
      // The writes before a step end in the workflow task that schedules it, and are made again.
      const redo = (number: number, as: string, runId?: string) => {
        [letter, isFirstStep] = [as, true];
        return reset(h, task, points[number - 1], runId).then(log);
      };

      expect(await redo(3, 'b')).toBe('a1. a2. b3. ');
      expect(await redo(2, 'c')).toBe('a1. c2. c3. ');
      expect(await redo(3, 'd', firstRun)).toBe('a1. a2. d3. ');
      expect(await redo(1, 'e')).toBe('e1. e2. e3. ');
      expect(await redo(1, 'f')).toBe('f1. f2. f3. ');
      over.open();
      expect(passes[0]).toEqual({ log: 'a1. a2. ', latest: '2', 'step-1': '. ', 'step-2': '. ' });
      expect(passes[1]).toEqual({ log: 'a1. ', latest: '1', 'step-1': '. ' });
      expect(passes.at(-1)).toEqual({});
      await h.handle(task).result();
      expect((await latest()).id === task.id).toBe(kind === 'live');
    });
  },
);

test('a step that first publishes after one Reset, or two, adds nothing to the new run', async () => {
  const taken = gate();
  const late: Promise<string>[] = [];
  step = async () => {
    if (late.length < 2) {
      late.push(taken.opened.then(() => add('old')).then(String, ({ message }) => message));
      return late.at(-1)!;
    }
    await add('new');
    taken.open();
    return (await Promise.all(late)).join(' ');
  };
  const started = await h.startTask('holding');
  for (const steps of [1, 2]) {
    await eventually(() => late.length === steps);
    const scheduled = (await historyOf(h, started)).findLast(
      (it) => it.activityTaskScheduledEventAttributes,
    )!.activityTaskScheduledEventAttributes!;
    await reset(h, started, scheduled.workflowTaskCompletedEventId);
  }
  const task = await h.ended(started.id);
  expect(textsOf(task)).toEqual({ log: 'new' });
  expect(statusText(task)).toMatch(/^A later attempt has taken log over\. (A later|This run)/);
});

test('an activity from before a Reset cannot write over the new run', async () => {
  const taken = gate();
  let late: Promise<string> | undefined;
  step = async () => {
    if (late) {
      await begin('new');
      taken.open();
      return late;
    }
    await begin('old');
    return (late = taken.opened.then(() => add('!')).then(String, ({ message }) => message));
  };
  const started = await h.startTask('holding');
  await eventually(() => late !== undefined);
  await resetToStart(h, started);
  const task = await h.ended(started.id);
  expect([statusText(task), textsOf(task)]).toEqual([
    'A later attempt has taken log over.',
    { log: 'new' },
  ]);
});
