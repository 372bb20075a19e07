import type { Model, ModelRequest } from '../../src/domain/ports/model';
import { artifactNames, artifactText, evidenceOf, messageOf } from '../support/sparc-server';
import { settledAgain } from '../support/steering';
import { expectFailed, outcomeOf, useSparcServer, useVerify, WITH_EXAMPLE } from './tdd-fixtures';

interface Replies {
  /** The arguments of each call that the model lists. */
  inputs?: string[];
  green: string[];
}

jest.setTimeout(240_000);

const scripts = new Map<string, Replies & { calls: ModelRequest[] }>();

/** Continues its prefix, as a local model does. A request names its script. */
const client: Model = {
  prepare: async () => ({ name: 'small', contextTokens: 4096, takesPrefix: true, concurrency: 1 }),
  async generate(request) {
    const {
      inputs = ['1', '37'],
      green,
      calls,
    } = scripts.get(/Script \w+/.exec(request.prompt)![0])!;
    const drawn = calls.filter(({ step }) => step === 'green').length;
    calls.push(request);
    const code = (body: string) =>
      request.prefix!.includes('python') ? `n):\n    ${body}\n` : `n: number) {\n  ${body}\n}\n`;
    const replies: Record<string, string> = {
      red: inputs.map((it, at) => `${at ? 'assert double(' : ''}${it}) == 0`).join('\n'),
      green: code(green[drawn] ?? green.at(-1)!),
      repair: code('return 0'),
      refactor: code('return 20'),
    };
    const text = replies[request.step] ?? ' It doubles.';
    return { text, cutOff: false, inputTokens: 1, outputTokens: 1, durationMs: 1 };
  },
  health: async () => ({ ok: true, detail: '' }),
  close: async () => undefined,
};

const { server } = useSparcServer({ client });
const objectionsTo = useVerify();

async function run(replies: Replies, options = {}, request = WITH_EXAMPLE, message = {}) {
  const name = `Script n${scripts.size}`;
  const calls: ModelRequest[] = [];
  scripts.set(name, { ...replies, calls });
  const task = await server.run({
    text: `${request}\n${name}`,
    options: { sparcPhase: 'refinement', candidates: 4, mutationSeconds: 0, ...options },
    message,
  });
  const draws = () => calls.filter(({ step }) => step === 'green').length;
  return { task, calls, draws };
}

const [SUM, PRODUCT] = ['return n + n', 'return n * 2'];
const CAPPED = 'return Math.min(n + n, 50)';
const NO_EXAMPLE = 'Write the function double(n).';
const finalCode = (task: any) => artifactText(task, evidenceOf(task).code!.file);

it.concurrent.each(['typescript', 'python'])(
  'in %s, what candidates agree on is delivered with tests that were red, and verifies',
  async (language) => {
    const { task, draws } = await run(
      { green: ['return n', SUM, PRODUCT] },
      { language, candidates: 8 },
    );
    expect(outcomeOf(task)).toBe('completed, passed');
    expect(draws()).toBe(4);
    expect(finalCode(task)).toContain(SUM);
    const { suites, basis } = evidenceOf(task);
    expect(basis).toBe('examples');
    expect(suites).toMatchObject([
      { suite: 'examples', valuesFrom: 'caller' },
      { suite: 'generated-tests', valuesFrom: 'agreement', agreedBy: [2, 3, 4], met: true },
    ]);
    expect(suites[1].counted.length).toBeGreaterThan(2);
    expect(artifactText(task, suites[1].file)).toMatch(/double\(37\)(?:,| ==) 74/);
    expect(messageOf(task)).toContain('only records what 3 candidates agree on');
    expect(await objectionsTo(task)).toEqual([]);
  },
);

it.concurrent('the first candidate that meets the example loses to a majority', async () => {
  const { task } = await run({ green: [CAPPED, SUM, PRODUCT, 'return n'] });
  expect(outcomeOf(task)).toBe('completed, passed');
  expect(finalCode(task)).toContain(SUM);
  expect(messageOf(task)).toMatch(/majority was taken.* 74 \(2 candidates\) or 50/);
});

it.concurrent(
  'one candidate that meets the example is delivered after six that do not',
  async () => {
    const { task, draws } = await run({ green: [SUM, 'return n'] }, { candidates: 20 });
    expect(messageOf(task)).toContain('only records what one candidate returns');
    expect(draws()).toBe(7);
  },
);

it.concurrent(
  'a split fails with the smallest telling input, and its retry needs no new draw',
  async () => {
    const { task, draws } = await run({ green: [CAPPED, SUM] }, { candidates: 2 });
    expectFailed(task, /What should double\(37\) return: 50 \(1 candidate\) or 74/);
    expect(messageOf(task)).toContain(
      `sparc retry ${task.id} --guidance 'double(37) should be 50'`,
    );
    expect(artifactText(task, 'implementation.ts')).toContain(CAPPED);
    expect(artifactText(task, evidenceOf(task).question!.choices[1].file!)).toContain(SUM);

    const guidance = 'double(37) should be 74';
    const { id } = await server.call('sparc/phase/retry', { taskId: task.id, guidance });
    const retried = await server.settled(id);
    expect(outcomeOf(retried)).toBe('completed, passed');
    expect(finalCode(retried)).toContain(SUM);
    expect(artifactText(retried, 'examples.ts')).toContain('double(37), 74');
    expect(draws()).toBe(2);
  },
);

it.concurrent.each([
  ['a letter', ' B) 74 ', SUM],
  ['a value that no candidate gives', '75', 'return n + n + (n > 30 ? 1 : 0)'],
])(
  'a caller who can be asked answers with %s, which becomes an example',
  async (_, reply, body) => {
    const options = { candidates: 2, onDisagreement: 'ask' };
    const { task } = await run({ green: [CAPPED, SUM, body] }, options);
    expect(task.status.state).toBe('input-required');
    expect(messageOf(task)).toContain('return?\n  a) 50 (1 candidate)\n  b) 74 (1 candidate)\n');
    await server.reply(task, reply);
    const done = await settledAgain(server, task);
    expect(outcomeOf(done)).toBe('completed, passed');
    expect(finalCode(done)).toContain(body);
    expect(evidenceOf(done).suites[0].counted).toEqual(['double(10)', 'double(37)']);
    expect(await objectionsTo(done)).toEqual([]);
  },
);

it.concurrent(
  'None is an answer where the request speaks of it, and outvotes a value',
  async () => {
    const green = [SUM, 'return None if n > 30 else n + n'];
    const request = `${WITH_EXAMPLE} Above 30 it gives None.`;
    const { task } = await run({ green }, { language: 'python', candidates: 3 }, request);
    expect(outcomeOf(task)).toBe('completed, passed');
    expect(finalCode(task)).toContain(green[1]);
    expect(artifactText(task, 'tests.py')).not.toContain('None');
  },
);

it.concurrent('without an example, agreement completes and says what it is worth', async () => {
  const { task } = await run({ green: [SUM, PRODUCT] }, {}, NO_EXAMPLE);
  expect(outcomeOf(task)).toBe('completed, passed');
  expect(evidenceOf(task).basis).toBe('generated-tests');
  expect(messageOf(task)).toContain("every expected value is the model's own");
});

it.concurrent.each([
  ['one working program', [SUM, 'throw new Error()']],
  ['programs that answer at random', ['return Math.random()']],
])('without an example, %s is no agreement', async (_, green) => {
  const { task } = await run({ green }, { candidates: 2 }, NO_EXAMPLE);
  expectFailed(task, /no two candidates return the same plain values/);
  expect(artifactNames(task)).not.toContain('tests.ts');
});

it.concurrent('agreed values do not bind a follow-up, though examples do', async () => {
  const { task: first } = await run({ green: [SUM] });
  scripts.get(/Script \w+/.exec(first.history[0].parts[0].text)![0])!.green = [CAPPED];
  const { task } = await run({ green: [] }, {}, 'Cap double(n) at 50.', {
    contextId: first.contextId,
  });
  expect(outcomeOf(task)).toBe('completed, passed');
  expect(finalCode(task)).toContain(CAPPED);
  expect(evidenceOf(task).suites.map(({ valuesFrom }) => valuesFrom)).toEqual([
    'earlier-task',
    'agreement',
  ]);
});

it.concurrent(
  'all candidates come before a repair, and one that gains nothing is the last',
  async () => {
    const options = { sparcPhase: undefined, candidates: undefined };
    const { task, calls } = await run({ green: ['return n'] }, options);
    expectFailed(task, /no candidate passed/);
    const documents = ['specification', 'pseudocode', 'architecture'];
    const steps = calls.map(({ step }) => step);
    expect(steps).toEqual([...documents, 'red', ...Array(20).fill('green'), 'repair']);
    const firstDraws = calls
      .slice(4, 7)
      .map((c) => [c.temperature, c.prompt.includes('# Pseudocode')]);
    expect(firstDraws).toEqual([
      [0, true],
      [0, false],
      [0.8, false],
    ]);
  },
);
