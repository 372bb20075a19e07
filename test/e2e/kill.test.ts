import { CHUNK_REQUEST, startScriptedModel, type ScriptedModel } from '../support/scripted-model';
import { createStack, eventually, isRunning, type Stack } from '../support/stack';

jest.setTimeout(180_000);

let model: ScriptedModel;
let stack: Stack;

beforeEach(async () => {
  model = await startScriptedModel();
  stack = createStack({ ...model.env, SPARC_DRAIN_SECONDS: '60' });
});

afterEach(async () => {
  await stack.close();
  await model.close();
});

/** Steps run in turn, so that the held call is the only one in flight when the blow falls. */
const IN_TURN = { metadata: { sparc: { batchtoolsOptimized: false } } };

function expectPassedWithNoCallRepeated(task: any, interrupted: string[]) {
  expect(task.status).toMatchObject({ state: 'completed' });
  const names = task.artifacts.map(({ name }: any) => name);
  expect(names).toEqual([...new Set(names)]);
  expect(task.artifacts[names.indexOf('evidence.json')].parts[0].data.verdict).toBe('passed');

  const finished = model.calls.filter(({ state }) => state === 'finished');
  const asked = finished.map(({ step, prompt }) => `${step}: ${prompt}`);
  expect(asked).toEqual([...new Set(asked)]);
  expect(finished.map(({ step }) => step)).toEqual(
    expect.arrayContaining(['specification', 'red', 'green']),
  );
  expect(model.calls.filter(({ state }) => state !== 'finished').map(({ step }) => step)).toEqual(
    interrupted,
  );
}

test('a task outlives SIGKILL of the whole stack, then of Node alone, and pays for no call twice', async () => {
  const [red, green] = [model.hold('red'), model.hold('green')];
  const first = await stack.start();
  const { id } = await first.send(CHUNK_REQUEST, IN_TURN);

  await red.reached;
  const firstTemporal = stack.temporalPid();
  const killing = first.kill('SIGKILL');
  process.kill(firstTemporal, 'SIGKILL');
  await killing;

  const second = await stack.start();
  await green.reached;
  const leftover = stack.temporalPid();
  await second.kill('SIGKILL');
  expect(isRunning(leftover)).toBe(true);

  const third = await stack.start();
  expect(isRunning(leftover)).toBe(false);
  expectPassedWithNoCallRepeated(await third.ended(id), ['red', 'green']);
});

test('SIGTERM lets the running call finish, ends streams and leaves no process behind', async () => {
  const green = model.hold('green');
  const first = await stack.start();
  const { id } = await first.send(CHUNK_REQUEST, IN_TURN);
  await green.reached;
  const stream = (await first.post('tasks/resubscribe', { id })).text();
  const temporal = stack.temporalPid();

  const exited = first.kill('SIGTERM');
  await eventually(async () => (await first.health()).parts.worker.detail.includes('draining'));
  expect((await first.health()).code).toBe(503);
  green.release();
  expect(await exited).toBe(0);
  expect(await stream).toContain(id);
  expect(isRunning(temporal)).toBe(false);
  expect(first.lines.filter((line) => JSON.parse(line).level === 'error')).toEqual([]);

  const second = await stack.start();
  expectPassedWithNoCallRepeated(await second.ended(id), []);
});
