import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import {
  CHUNK_REFACTORED,
  CHUNK_REQUEST,
  startScriptedModel,
  type ScriptedModel,
} from '../support/scripted-model';
import { cliFolder, isRunning, until, type CliFolder } from './cli-process';

let model: ScriptedModel;
let cli: CliFolder;

beforeEach(async () => {
  model = await startScriptedModel();
  cli = cliFolder(model.env);
});

afterEach(async () => {
  await cli.remove();
  await model.close();
});

jest.setTimeout(120_000);

test('runs share one stack, which outlasts an interrupted run, comes back when killed, and ends with the last', async () => {
  const squatter = createServer().listen(0, '127.0.0.1');
  await once(squatter, 'listening');
  const env = { PORT: (squatter.address() as AddressInfo).port };
  const green = model.hold('green');
  const runs = [1, 2].map(() => cli.start(['run', CHUNK_REQUEST, '--out', 'out'], { env }));
  const ids = await Promise.all(runs.map((run) => run.taskId())).finally(() => squatter.close());
  const held = ids.indexOf((await green.reached).taskId);
  expect(await runs[1 - held]!.ended).toMatchObject({ code: 0 });

  const watcher = cli.start(['watch', ids[held]!, '--out', 'later']);
  await watcher.taskId();
  runs[held]!.child.kill('SIGINT');
  expect(await runs[held]!.ended).toMatchObject({
    code: 130,
    stderr: expect.stringContaining(`sparc watch ${ids[held]} --out out`),
  });

  const [first, ...others] = cli.stackPids();
  expect(others).toEqual([]);
  process.kill(first!, 'SIGKILL');
  const second = await until(() => cli.stackPids().find((pid) => pid !== first));
  expect(await watcher.ended).toMatchObject({ code: 0 });
  expect(readFileSync(cli.path('later/final_implementation.ts'), 'utf8')).toBe(CHUNK_REFACTORED);
  expect(cli.stackPids()).toEqual([]);
  await until(() => !isRunning(second));
});

test('a killed run leaves no stack behind, and its task can be listed without resuming and canceled', async () => {
  const specification = model.hold('specification');
  const run = cli.start(['run', CHUNK_REQUEST]);
  const id = await run.taskId();
  await specification.reached;
  const [stack] = cli.stackPids();
  run.child.kill('SIGKILL');
  await until(() => !isRunning(stack!));

  const calls = model.calls.length;
  expect((await cli.run(['tasks'])).stdout).toContain(`${id}\tworking\tspecification\t`);
  expect(model.calls).toHaveLength(calls);
  model.hold('specification');
  expect(await cli.run(['cancel', id])).toMatchObject({ code: 0, stdout: `Task ${id} canceled\n` });
  expect(cli.stackPids()).toEqual([]);
});

test("the stack's reason for not starting reaches the user", async () => {
  const { code, stderr } = await cli.run(['run', CHUNK_REQUEST], {
    env: { SPARC_MODEL: 'nonsense' },
  });
  expect(stderr).toMatch(/^error: [^]*SPARC_MODEL/m);
  expect(code).toBe(1);
});
