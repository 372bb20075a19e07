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
