import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createModel } from '../../src/model';
import { failureOf, request, silent, until } from '../unit/model/fixtures';

const settings = {
  name: 'local:hf:HuggingFaceTB/SmolLM2-135M-Instruct',
  cacheDir: join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'durable-sparc'),
  hubEndpoint: process.env.HF_ENDPOINT || undefined,
  contextTokens: 4096,
  threads: 1,
};
const logged: any = {};
const finishedSteps: unknown[] = [];
const model = createModel(settings, {
  ...silent,
  debug(_, fields) {
    Object.assign(logged, fields);
    finishedSteps.push(fields?.step);
  },
});

const ask = (overrides: object, call = {}) =>
  model.generate(request({ temperature: 0, maxTokens: 20, ...overrides }), call);
const capital = { system: 'Answer briefly.', prompt: 'What is the capital of France?' };
const story = { system: 'You tell stories.', prompt: 'Tell a long story about a fox.' };
const filler = (topic: string, lines: number) =>
  Array.from({ length: lines }, (_, line) => `Note ${line} is about ${topic}.`).join('\n');

function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

beforeAll(() => model.prepare(), 900_000);
afterAll(() => model.close());

test('the converted model still knows what it was taught, and ends its own reply', async () => {
  let streamed = '';
  const reply = await ask({ ...capital, maxTokens: 60 }, { onText: (text) => (streamed += text) });
  expect(reply).toMatchObject({ text: expect.stringContaining('Paris'), cutOff: false });
  expect(streamed).toBe(reply.text);
  expect(await model.prepare()).toEqual({
    name: settings.name,
    contextTokens: 4096,
    takesPrefix: true,
    concurrency: 1,
  });
});

test.each([
  ['The capital of France is', ' Paris'],
  ['The capital of France is ', 'Paris'],
  ['The capital of France is Par', 'is'],
])('the prefix %j does not derail the next token', async (prefix, start) => {
  expect((await ask({ ...capital, prefix })).text.slice(0, start.length)).toBe(start);
});

test('code after a prefix that ends in a newline is indented, and ends before the stop', async () => {
  const prefix = '```js\nfunction add(a, b) {\n';
  const reply = await ask({ prefix, stop: ['\n}'], maxTokens: 60 });
  expect(reply).toMatchObject({ text: expect.stringMatching(/^ +return a \+ b;$/), cutOff: false });
});

test('a character that spans tokens is not broken', async () => {
  const reply = await ask({
    prompt: 'Repeat: 猫犬 '.repeat(3),
    prefix: '猫犬 猫犬 猫犬 猫',
    maxTokens: 8,
  });
  expect(reply.text).toMatch(/^犬[^\uFFFD]*$/);
});

test('a seed repeats its draw, and another does not', async () => {
  const draw = async (seed: number) => (await ask({ ...story, temperature: 1, seed })).text;
  await draw(0);
  const [first, other, again] = await Promise.all([draw(1), draw(2), draw(1)]);
  expect(again).toBe(first);
  expect(other).not.toBe(first);
});

test('a reply that reaches its limit is cut off', async () => {
  expect(await ask({ ...story, maxTokens: 5 })).toMatchObject({ cutOff: true, outputTokens: 5 });
});

test('a reply that is stuck repeating itself is stopped', async () => {
  const reply = await ask({ ...story, prefix: 'The fox ran. '.repeat(12), maxTokens: 1000 });
  expect(reply.cutOff).toBe(true);
  expect(reply.outputTokens).toBeLessThan(200);
});

test('a prompt is not evaluated again after another came between', async () => {
  const notes = (topic: string) => ({ prompt: `${filler(topic, 10)}\nWhat are the notes about?` });
  const first = await ask(notes('apples'));
  await ask(notes('trains'));
  expect(logged.reusedTokens).toBeGreaterThan(10);
  const again = await ask(notes('apples'));
  expect(logged.reusedTokens).toBe(first.inputTokens - 1);
  // The wording differs between processors.
  expect(again.text).toMatch(/apple/i);
  expect(again.text).not.toMatch(/train/i);
});

test('an abort stops a reply, and a queued call that is aborted never runs', async () => {
  const stop = new AbortController();
  const onText = jest.fn(() => stop.abort());
  const calls = [1, 2].map(() =>
    failureOf(ask({ ...story, step: 'review', maxTokens: 3000 }, { signal: stop.signal, onText })),
  );
  expect(await Promise.all(calls)).toMatchObject([{ name: 'AbortError' }, { name: 'AbortError' }]);
  await ask(capital);
  expect(finishedSteps).not.toContain('review');
  expect(onText).toHaveBeenCalledTimes(1);
});

test('an abort does not wait for a long prompt to be read', async () => {
  await failureOf(ask({ prompt: filler('rivers', 300) }, { signal: AbortSignal.timeout(100) }));
  const longer = await ask({ prompt: filler('rivers', 60), maxTokens: 1 });
  expect(logged.reusedTokens).toBeLessThan(longer.inputTokens - 100);
});

test.each([5000, 5_000_000])('a prompt of %i words is refused with the cure', async (words) => {
  expect(await failureOf(ask({ prompt: 'word '.repeat(words) }))).toMatchObject({
    name: 'PermanentError',
    message: expect.stringContaining('SPARC_MODEL_CONTEXT'),
  });
});

test('a crash is worth a retry, and the retry works', async () => {
  const { childPid } = logged;
  const onText = jest.fn().mockImplementationOnce(() => process.kill(childPid, 'SIGKILL'));
  expect(await failureOf(ask({ ...story, maxTokens: 500 }, { onText }))).toMatchObject({
    name: 'ModelBusyError',
  });
  expect((await ask(capital)).text).toContain('Paris');
  expect(logged.childPid).not.toBe(childPid);
});

test('the child and its saved prompts do not outlive a parent killed in mid-reply', async () => {
  const script = `
    const [settings, request] = JSON.parse(process.argv[1]);
    let pid;
    const logger = { debug: (_, fields) => (pid ??= fields.childPid) };
    require('#dist/src/model/index.js').createModel(settings, logger).generate(request, { onText: () => console.log(String(pid)) });`;
  const argument = JSON.stringify([settings, request({ ...story, maxTokens: 3000 })]);
  const parent = spawn(process.execPath, ['-e', script, argument], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const childPid = parseInt(String(await once(parent.stdout, 'data')));
  const folders = () =>
    readdirSync(join(settings.cacheDir, 'prompts')).filter((name) =>
      name.startsWith(`${parent.pid}-`),
    );
  const before = [isRunning(childPid), folders().length];
  parent.kill('SIGKILL');
  await until(() => !isRunning(childPid));
  expect([before, folders()]).toEqual([[true, 1], []]);
});

test('a file that is no model fails for good, and shows in health', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'sparc-model-'));
  writeFileSync(join(folder, 'bad.gguf'), 'not a model');
  const bad = createModel({ name: `local:${folder}/bad.gguf`, cacheDir: folder }, silent);
  const message = expect.stringContaining('bad.gguf could not be loaded');
  expect(await failureOf(bad.prepare())).toMatchObject({ name: 'PermanentError', message });
  expect(await bad.health()).toEqual({ ok: false, detail: message });
  rmSync(folder, { recursive: true });
});
