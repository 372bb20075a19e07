import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runExperiment } from '../../bench/eval/experiment';
import { readBuggyTasks, type BuggyTask } from '../../bench/repo/buggy-tasks';
import { fix } from '../../bench/repo/fixing';
import { loadConfig } from '../../src/config';
import type { Model, ModelRequest } from '../../src/domain/ports/model';
import { scratch } from '../unit/eval/fixtures';

const { file, path } = scratch();

const row = (name: string, buggy: string, docstring: string, hidden: string) => ({
  task_id: name,
  entry_point: name,
  instruction: docstring,
  docstring,
  declaration: `\nconst ${name} = (n) => {\n`,
  canonical_solution: '',
  buggy_solution: `  ${buggy}\n}\n`,
  test: `console.assert(${hidden})`,
});

/** Continues its prefix, and copies any code that it is shown. */
function continuation({ step, prompt, prefix = '' }: ModelRequest): string {
  if (step === 'red') return '3), 9);\n';
  if (step !== 'green') return ' it is right';
  const shown = /=> \{(\n[^]*?\n\})/.exec(prompt)?.[1];
  return shown ?? `\n  return ${prefix.includes('double') ? 'n + n' : 'n * 3'};\n}\n`;
}

test('a model that takes a prefix fixes repositories, and hidden tests grade its patches', async () => {
  const requests: ModelRequest[] = [];
  const model: Model = {
    prepare: async () => ({
      name: 'small',
      contextTokens: 4096,
      takesPrefix: true,
      concurrency: 1,
    }),
    async generate(request) {
      requests.push(request);
      const text = continuation(request);
      return { text, cutOff: false, inputTokens: 1, outputTokens: 1, durationMs: 1 };
    },
    health: async () => ({ ok: true, detail: '' }),
    close: async () => undefined,
  };
  const data = file([
    row('double', 'return n + 1;', 'Twice n.\n>>> double(4)\n8', 'double(7) === 14'),
    row('square', 'return n;', 'The square of n.\n>>> square(0)\n0', 'square(4) === 16'),
  ]);
  const out = path();
  const fixing = { maxSeconds: 600, onStatus() {} };
  const results = await runExperiment(
    loadConfig(),
    {
      arms: ['repo'],
      dataFiles: [data],
      model,
      measure: async (rig, task) =>
        void (await rig.settle(task, 'repo', () => fix(rig, task as BuggyTask, fixing))),
    },
    readBuggyTasks(data),
    { out },
  );

  expect(results).toMatchObject([
    { task: 'double', completed: true, right: true },
    { task: 'square', completed: true, right: false },
  ]);
  expect(readFileSync(join(out, 'results.jsonl'), 'utf8').trim().split('\n')).toHaveLength(2);
  // The example of `double` is red, so only `square` needs tests from the model.
  expect(requests.filter(({ step }) => step === 'red')).toHaveLength(1);
  expect(requests.filter(({ step }) => step === 'green')).toHaveLength(4);
});
