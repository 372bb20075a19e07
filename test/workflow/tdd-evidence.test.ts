import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import {
  artifactNames,
  artifactText,
  evidenceOf,
  messageOf,
  type ShownTask,
} from '../support/sparc-server';
import { describeWithPython } from '../unit/sandbox/fixtures';
import {
  codeOf,
  expectFailed,
  expectPassed,
  HEADER,
  REQUEST,
  RIGHT,
  sha256,
  SQUARE,
  TESTS,
  testsOf,
  TIDY,
  useSparcServer,
  WITH_EXAMPLE,
  writing,
} from './tdd-fixtures';

const { server, refine } = useSparcServer();
const ALL_PHASES = { sparcPhase: undefined };
const ONE_TRY = { candidates: 1, repairRounds: 0 };

// npx finds the installed Deno from here, so nothing is downloaded.
const root = mkdtempSync(join(tmpdir(), 'sparc-delivery-'));
mkdirSync(join(root, 'node_modules/.bin'), { recursive: true });
for (const path of ['node_modules/deno', 'node_modules/.bin/deno']) {
  symlinkSync(resolve(__dirname, '../..', path), join(root, path));
}
afterAll(() => rmSync(root, { recursive: true, force: true }));

async function runReadmeCommand(task: ShownTask, changes: Record<string, string> = {}) {
  const cwd = mkdtempSync(join(root, 'out '));
  for (const name of artifactNames(task)) {
    writeFileSync(join(cwd, name), changes[name] ?? artifactText(task, name));
  }
  const [, command] = /```sh\n(.+)\n```/.exec(artifactText(task, 'README.md'))!;
  const { PATH, HOME } = process.env;
  const env = { PATH, HOME, TMPDIR: root, NO_COLOR: '1', npm_config_offline: 'true' };
  const child = spawn('sh', ['-c', `${command} 2>&1`], {
    cwd,
    env: { ...env, DENO_NO_UPDATE_CHECK: '1' },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [output, [code]] = await Promise.all([child.stdout.toArray(), once(child, 'close')]);
  return { code, output: output.join('') };
}

const passing = (count: number) => ({
  code: 0,
  output: expect.stringContaining(`${count} passed`),
});

// Alone, since mutation is bounded by the clock.
it('reports the lines and faults that the tests miss, and hashes that match the files', async () => {
  const refactor = codeOf('if (n < 0) {\n    return n + n;\n  }\n  return n * 2;');
  const task = await refine({ refactor }, { options: ALL_PHASES });
  expectPassed(task, refactor);
  const { strength, code, suites, runs, notVerified, basis } = evidenceOf(task);
  expect(strength!.coverage!.uncoveredLines).toContain(3);
  expect(strength!.mutation!.survived).toBeGreaterThan(0);
  expect(basis).toBe('generated-tests');
  expect(notVerified.join()).toMatch(/model's own.*do not reach.*deliberate faults/);
  for (const gap of notVerified) expect(messageOf(task)).toContain(gap);

  const hashOf = (name: string) => sha256(artifactText(task, name));
  const testsSha256 = hashOf('tests.ts');
  expect(code).toEqual({ file: 'final_implementation.ts', sha256: sha256(refactor) });
  expect(suites).toMatchObject([{ file: 'tests.ts', testsSha256, met: true }]);
  expect(runs).toMatchObject([
    { step: 'red', stub: 'throws', testsSha256, passed: 0, failed: 4 },
    { step: 'red', stub: 'returns-nothing', testsSha256, passed: 0, failed: 4 },
    { step: 'green', testsSha256, codeSha256: hashOf('implementation.ts'), passed: 4, failed: 0 },
    { step: 'refactor', testsSha256, codeSha256: code!.sha256, passed: 4, failed: 0 },
  ]);
  const broken = await runReadmeCommand(task, { 'final_implementation.ts': SQUARE });
  expect(broken).toEqual({ code: 1, output: expect.stringContaining('2 failed') });
});

it('does not fail tested code because its strength could not be measured', async () => {
  const measure = jest.spyOn(server.sandbox, 'measureMutation');
  measure.mockRejectedValue(new Error('The disk is full.'));
  const task = await refine().finally(() => measure.mockRestore());
  expectPassed(task);
  expect(messageOf(task)).toContain('strength was not measured: The disk is full.');
});

describe("the caller's tests", () => {
  it.concurrent('come back as sent, from UTF-16 or with a BOM, and are the basis', async () => {
    const [wide, marked] = [testsOf([7, 14]).replaceAll('\n', '\r\n'), testsOf([8, 16])];
    const files = {
      "Ada's.test.ts": Buffer.from(`\ufeff${wide}`, 'utf16le'),
      'b.test.ts': `\ufeff${marked}`,
    };
    const task = await refine({}, { text: WITH_EXAMPLE, files, options: ALL_PHASES });
    expectPassed(task);
    expect(artifactText(task, "Ada's.test.ts")).toBe(wide);
    expect(artifactText(task, 'b.test.ts')).toBe(marked);
    expect(evidenceOf(task).basis).toBe('caller-tests');
    expect(messageOf(task)).toMatch(/caller's tests \(2\), .*examples \(1\), .*tests \(4\)/);
    expect(await runReadmeCommand(task)).toEqual(passing(7));
  });

  it.concurrent('are never set aside, however many candidates disagree', async () => {
    const files = { 'a.test.ts': testsOf([4, 8], [5, 10], [6, 12], [7, 15]) };
    const green = [RIGHT, TIDY, codeOf('return 3 * n - n;')];
    const task = await refine({ green }, { files, options: { repairRounds: 0 } });
    expectFailed(task, /"doubles 7" fails: Expected 15 but got 14/);
    expect(evidenceOf(task).disputed).toEqual([]);
  });

  it.concurrent('outrank generated ones when the best attempt is chosen', async () => {
    const red = testsOf([1, 1], [3, 9]);
    const files = { 'a.test.ts': testsOf([7, 14]) };
    const options = { candidates: 1, repairRounds: 1 };
    const task = await refine({ red, green: SQUARE, repair: RIGHT }, { files, options });
    expectFailed(task, /"doubles 1" fails/);
    expect(artifactText(task, 'implementation.ts')).toBe(RIGHT);
  });

  it.concurrent('are refused with the cure when no code could pass them', async () => {
    const files = { 'a.test.ts': TESTS.replace('./implementation', './double') };
    const task = await refine({}, { files });
    expectFailed(task, /no code can pass a\.test\.ts: .* import \.\/implementation/);
    expect(server.callsOf(task)).toEqual([]);
  });

  it.concurrent('prove nothing when they assert nothing', async () => {
    const files = { 'a.test.ts': `${HEADER}test('runs', () => { double(1); });\n` };
    const task = await refine({}, { files, options: { tddEnabled: false } });
    expectFailed(task, /passing would prove nothing/);
  });
});

describe('a request that contradicts itself', () => {
  it.concurrent.each([
    ['its text', { text: `${WITH_EXAMPLE} double(10) is 30.` }],
    ['its tests', { text: WITH_EXAMPLE, files: { 'a.test.ts': testsOf([10, 30]) } }],
  ])('in %s is reported before any code is written', async (_, sending) => {
    const task = await refine({}, sending);
    expectFailed(task, /contradicts itself: double\(10\) is 20 in the request and 30 in/);
    expect(server.callsOf(task)).toEqual([]);
  });

  it.concurrent('is not seen in a call whose value changes by design', async () => {
    const text = 'Write a function next() that counts. next() is 1. Again, next() is 2.';
    const red = `${HEADER.replace('double', 'next')}test('counts', () => assert.deepEqual([next(), next()], [1, 2]));\n`;
    const green = 'let count = 0;\nexport const next = () => ++count;\n';
    expectPassed(await refine({ red, green }, { text }), green);
  });
});

describe('a wrong generated test', () => {
  const AGAINST_EXAMPLE = testsOf([0, 0], [1, 2], [2, 4], [10, 21]);

  it.concurrent('yields to an example, on the record, and the README still works', async () => {
    const task = await refine(
      { red: AGAINST_EXAMPLE },
      { text: WITH_EXAMPLE, options: ALL_PHASES },
    );
    expectPassed(task, RIGHT, 'passed-with-disputes');
    const reason = expect.stringMatching(/to be 21, but the request says 20/);
    expect(evidenceOf(task).disputed).toEqual([{ test: 'doubles 10', reason }]);
    expect(messageOf(task)).toContain('generated tests (3).\nSet aside "doubles 10"');
    expect(artifactText(task, 'tests.ts')).toBe(AGAINST_EXAMPLE);
    expect(await runReadmeCommand(task)).toEqual(passing(4));
  });

  it.concurrent('costs its suite if it is over one in four, or shares its name', async () => {
    const twin = AGAINST_EXAMPLE.replace('doubles 10', 'doubles 0');
    const red = [testsOf([1, 2], [2, 4], [10, 21]), twin, TESTS];
    const task = await refine({ red }, { text: WITH_EXAMPLE });
    expectPassed(task);
    expect(artifactText(task, 'tests.ts')).toBe(TESTS);
  });
});

it('sets no test aside for candidates that agree against half of them', async () => {
  const green = ['n < 2 ? 1 : n + n', 'n > 1 ? n * 2 : 1'].map((value) =>
    codeOf(`return ${value};`),
  );
  const options = { candidates: 2, repairRounds: 0 };
  const task = await refine({ green }, { text: WITH_EXAMPLE, options });
  expectFailed(task, /"doubles 0" fails: Expected 0 but got 1/);
  expect(evidenceOf(task).disputed).toEqual([]);
});

it('delivers JavaScript when the request asks for it', async () => {
  const green = 'export const double = (n) => n + n;\n';
  const text = REQUEST.replace('a function', 'a JavaScript function');
  const task = await server.run({ text, script: writing({ green }, 'js') });
  expectPassed(task, green);
  expect(evidenceOf(task)).toMatchObject({ code: { file: 'final_implementation.js' } });
  expect(await runReadmeCommand(task)).toEqual(passing(4));
});

describeWithPython('a Python task', () => {
  const suite = (...bodies: string[]) =>
    'from implementation import double\n' +
    bodies.map((body, index) => `\n\ndef test_${index}():\n    ${body}\n`).join('');
  const python = (body: string) => `def double(n):\n    ${body}\n`;
  const right = python('return n + n');

  it.concurrent('goes through the same gates, disputes and rollback', async () => {
    const checks = ['(0) == 0', '(1) == 2', '(3) == 6', '(10) == 21'];
    const red = [
      suite('double(1).real\n    assert True'),
      suite(...checks.map((check) => `assert double${check}`)),
    ];
    const files = {
      red,
      green: python('return n * n'),
      repair: right,
      refactor: python('return n'),
    };
    const task = await server.run({
      text: WITH_EXAMPLE,
      files: { 'test_mine.py': suite('assert double(7) == 14') },
      script: writing(files, 'python'),
    });
    expectPassed(task, right, 'passed-with-disputes');
    expect(evidenceOf(task)).toMatchObject({ language: 'python', basis: 'caller-tests' });
    expect(await runReadmeCommand(task)).toEqual(passing(5));
  });

  it.concurrent('never completes on code that exits early', async () => {
    const files = { red: suite('assert double(1) == 2'), green: python('import os; os._exit(0)') };
    const options = { language: 'python', ...ONE_TRY };
    const task = await refine({}, { options, script: writing(files, 'python') });
    expectFailed(task, /no candidate passed/);
    expect(evidenceOf(task).runs.at(-1)!.outcome).toBe('exited-early');
  });
});
