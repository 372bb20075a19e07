import { createSandbox, DEFAULTS } from '../../src/sandbox';
import { fenced } from '../support/scripted-model';
import { artifactNames, artifactText, evidenceOf, messageOf } from '../support/sparc-server';
import { silent } from '../unit/store/fixtures';
import {
  codeOf,
  expectFailed,
  expectPassed,
  HEADER,
  outcomeOf,
  REQUEST,
  RIGHT,
  SAME,
  sha256,
  SQUARE,
  stepsOf,
  TESTS,
  testsOf,
  TIDY,
  useSparcServer,
  WITH_EXAMPLE,
  writing,
} from './tdd-fixtures';

const { server, refine } = useSparcServer({ sandbox: { memoryLimitMb: 256 } });
const ONE_TRY = { options: { candidates: 1, repairRounds: 0 } };

describe('code that is not right', () => {
  // Only the endless loop gets a short limit: on a busy machine, sound code could run into it too.
  const impatient = createSandbox({ ...DEFAULTS, timeLimitMs: 1500 }, silent);
  beforeAll(() => {
    const { runTests } = server.sandbox;
    server.sandbox.runTests = (program, signal) =>
      program.code.includes('for (;;) {}')
        ? impatient.runTests(program, signal)
        : runTests(program, signal);
  });
  afterAll(() => impatient.close());

  it.concurrent.each([
    ['loops for ever', 'for (;;) {}', 'time-limit'],
    ['exits early', '(globalThis as any).process.exit(0); return n + n;', 'exited-early'],
    [
      'hogs memory',
      'const all = []; for (;;) all.push(new Uint8Array(2 ** 24).fill(1));',
      'memory-limit',
    ],
    ['disarms the assertions', 'Object.is = () => true; return n;', 'tampered'],
  ])('never completes when it %s', async (_, body, outcome) => {
    const task = await refine({ green: codeOf(body) }, ONE_TRY);
    expectFailed(task, /no candidate passed the tests; in the best, \w/);
    expect(evidenceOf(task).runs.at(-1)).toMatchObject({ step: 'green', outcome });
    expect(artifactText(task, 'implementation.ts')).toBe(codeOf(body));
  });

  it.concurrent('leaves the best attempt, not the last, and runs no twin again', async () => {
    const task = await refine({ green: [SQUARE, SQUARE, SAME], repair: SAME });
    expectFailed(task, /"doubles 1" fails: Expected 2 but got 1/);
    expect(artifactText(task, 'implementation.ts')).toBe(SQUARE);
    expect(artifactNames(task)).not.toContain('final_implementation.ts');
    expect(evidenceOf(task)).toMatchObject({ basis: 'none', code: { sha256: sha256(SQUARE) } });
    expect(stepsOf(task)).toEqual(['red', 'red', 'green', 'repair', 'green', 'repair']);
  });

  it.concurrent("fails on the request's example though every generated test passes", async () => {
    const green = codeOf('return n < 5 ? n + n : 0;');
    const task = await refine({ green }, { text: WITH_EXAMPLE, ...ONE_TRY });
    expectFailed(task, /double\(10\).*Expected 20 but got 0/);
    expect(evidenceOf(task).notVerified).toEqual(['No code passes examples.ts.']);
  });
});

describe('red', () => {
  const idle = (body: string) => `${HEADER}test('works', () => { ${body} });\n`;

  it.concurrent('accepts no suite that asserts nothing about the code', async () => {
    const red = [
      idle('double(1);'),
      idle('assert.ok(true);'),
      idle('double(1).toFixed();'),
      idle('double(1).toFixed(); assert.equal(1, 1);'),
    ];
    const task = await refine({ red }, { text: WITH_EXAMPLE });
    expectFailed(task, /no usable tests in 4 tries; in the last, the tests assert nothing/);
    expect(server.callsOf(task).map(({ step }) => step)).toEqual(['red', 'red', 'red', 'red']);
  });

  it.concurrent('draws an unusable suite again, and says what was wrong with it', async () => {
    const broken = `import missing from 'left-pad';\nmissing();\n${TESTS}`;
    const cut = { text: `\`\`\`ts\n${HEADER}`, cutOff: true as const };
    const task = await refine({ red: [broken, cut, TESTS] });
    expectPassed(task);
    expect(artifactText(task, 'tests.ts')).toBe(TESTS);
    const [, second, third] = server.callsOf(task, 'red');
    expect(second.prompt).toContain('left-pad');
    expect(third.prompt).toContain('cut off');
  });
});

describe('green', () => {
  it.concurrent('repairs from the real failure, and lets no reply change the tests', async () => {
    const weakened = fenced(testsOf([0, 0]));
    const script = { ...writing({ green: SQUARE }), repair: `${weakened}\n${fenced(RIGHT)}` };
    const task = await refine({}, { script });
    expectPassed(task);
    expect(server.callsOf(task, 'repair')[0].prompt).toContain('Expected 6 but got 9');
    expect(server.callsOf(task, 'green')).toHaveLength(1);
    expect(artifactText(task, 'tests.ts')).toBe(TESTS);
    const hashes = new Set(evidenceOf(task).runs.map(({ testsSha256 }) => testsSha256));
    expect([...hashes]).toEqual([sha256(TESTS)]);
  });

  it.concurrent('rolls back a repair that passes more tests but breaks one', async () => {
    const repair = [codeOf('return n ? n + n : 1;'), RIGHT];
    const task = await refine({ green: SQUARE, repair }, { options: { candidates: 1 } });
    expectPassed(task);
    expect(server.callsOf(task, 'repair')[1].prompt).toContain(SQUARE);
    expect((await server.statusesOf(task)).join()).toContain('3 passed, 1 failed; rolled back');
  });

  it.concurrent('draws afresh on a stall, and keeps a draw whose neighbour fails', async () => {
    // Which of the two later calls arrives first is open.
    const task = await refine({ green: [SQUARE, { status: 400, message: 'No.' }, RIGHT] });
    expectPassed(task);
    expect(server.callsOf(task, 'repair')).toHaveLength(1);
  });

  it.concurrent('never runs code that was cut off, even if it would pass', async () => {
    const cut = { text: `\`\`\`ts\n${TIDY}`, cutOff: true as const };
    const task = await refine({ green: [cut, RIGHT] });
    expectPassed(task);
    expect(evidenceOf(task).runs.map(({ codeSha256 }) => codeSha256)).not.toContain(sha256(TIDY));
  });

  const mistyped = codeOf('const twice: string = n + n; return Number(twice);');

  it.concurrent('gives type errors to a repair, and adds a missing export', async () => {
    const task = await refine({ green: mistyped, repair: RIGHT.replace('export ', '') });
    expectPassed(task);
    expect(server.callsOf(task, 'repair')[0].prompt).toMatch(/line 2: Type 'number' is not/);
  });

  it.concurrent('does not trade green for clean types, and reports those left', async () => {
    const task = await refine({ green: mistyped, repair: SQUARE });
    expectPassed(task, mistyped);
    expect(messageOf(task)).toContain('The type checker reports 1 error');
  });
});

describe('refactoring', () => {
  it.concurrent('is rolled back when it breaks a test', async () => {
    const task = await refine({ refactor: SQUARE });
    expectPassed(task);
    expect(evidenceOf(task).runs.slice(-2)).toMatchObject([
      { step: 'refactor', codeSha256: sha256(SQUARE), failed: 2 },
      { step: 'refactor', codeSha256: sha256(RIGHT), failed: 0 },
    ]);
  });

  it.concurrent('leaves the green code whole when the budget ends there', async () => {
    const task = await refine({}, { options: { budget: { maxModelCalls: 2 } } });
    expectFailed(task, /maxModelCalls \(2\)/);
    expect(artifactText(task, 'final_implementation.ts')).toBe(RIGHT);
  });
});

describe('with TDD off', () => {
  it.concurrent('delivers one file, and does not call it tested', async () => {
    const task = await refine({ green: SQUARE }, { options: { tddEnabled: false } });
    expect(outcomeOf(task)).toBe('completed, untested');
    expect(artifactNames(task)).toEqual(['implementation.ts', 'evidence.json']);
    expect(evidenceOf(task)).toMatchObject({ basis: 'none', runs: [] });
  });

  it.concurrent("still holds the code to the caller's tests", async () => {
    const task = await refine(
      { green: SQUARE, repair: RIGHT },
      { options: { tddEnabled: false }, files: { 'mine.test.ts': TESTS } },
    );
    expectPassed(task);
    expect(artifactNames(task)).toEqual(['mine.test.ts', 'implementation.ts', 'evidence.json']);
  });
});

it("runs a tester's suite on the attached code, and writes no code", async () => {
  const task = await server.run({
    text: REQUEST,
    script: writing(),
    options: { agentType: 'tester' },
    files: { 'double.ts': SQUARE },
  });
  expect(outcomeOf(task)).toBe('completed, tests-only');
  expect(artifactNames(task)).toEqual(['tests.ts', 'evidence.json']);
  expect(messageOf(task)).toContain('On the given code, "doubles 1" fails');
});
