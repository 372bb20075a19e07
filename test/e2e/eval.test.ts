import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { endLeftoverServer } from '../../src/temporal/embedded/dev-server';
import { serverFiles } from '../../src/temporal/embedded/server-files';
import {
  CHUNK_CODE,
  CHUNK_REQUEST,
  CHUNK_TESTS,
  fenced,
  startScriptedModel,
} from '../support/scripted-model';
import { scratch } from '../unit/eval/fixtures';

const { file, path } = scratch();

test('a killed evaluation picks up its task, and repeats no finished call and no result', async () => {
  const wrong = fenced('export const chunk = (items: number[]) => [items];\n');
  const model = await startScriptedModel();
  const isAgent = (taskId: string) =>
    model.calls.some((c) => c.taskId === taskId && c.step === 'red');
  model.use({
    green: ({ taskId, prompt }) =>
      isAgent(taskId) || prompt.includes('This attempt fails') ? fenced(CHUNK_CODE) : wrong,
  });
  const tasks = file([{ request: CHUNK_REQUEST, language: 'typescript', tests: CHUNK_TESTS }]);
  const out = path();
  const launch = () =>
    spawn(process.execPath, [join(__dirname, '../../bench/run.js'), 'eval', tasks, '--out', out], {
      env: { ...process.env, ...model.env },
      stdio: ['ignore', 'pipe', 'ignore'],
    });

  const held = model.hold('red');
  let run = launch();
  try {
    await Promise.race([held.reached, once(run, 'close')]);
    expect(run.exitCode).toBeNull();
    run.kill('SIGKILL');
    await once(run, 'close');
    run = launch();
    const [output, [code]] = await Promise.all([run.stdout.toArray(), once(run, 'close')]);
    expect(code).toBe(0);
    expect(output.join('')).toMatch(/Best attempt is right +\| 0 of 1.*\| 1 of 1.*\| 1 of 1/);
  } finally {
    run.kill('SIGKILL');
    await endLeftoverServer(serverFiles(join(out, 'server')));
    await model.close();
  }

  const lines = readFileSync(join(out, 'results.jsonl'), 'utf8').trim().split('\n');
  const results = lines.map((line) => JSON.parse(line));
  expect(results).toMatchObject([
    { arm: 'one prompt', completed: true, right: false, modelCalls: 1 },
    { arm: 'durable-sparc', completed: true, right: true },
    { arm: 'prompt and retries', completed: true, right: true, modelCalls: 2 },
    { arm: 'after one answer', completed: true, right: true },
  ]);
  expect(results[1].inputTokens).toBe(100 * results[1].modelCalls);
  expect(results[1].seconds).toBeUndefined();
  expect(model.calls.filter(({ step }) => step === 'specification')).toHaveLength(1);
}, 120_000);
