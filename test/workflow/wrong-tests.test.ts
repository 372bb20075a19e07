import { artifactText, evidenceOf, messageOf } from '../support/sparc-server';
import { settledAgain } from '../support/steering';
import {
  codeOf,
  expectFailed,
  expectPassed,
  RIGHT,
  stepsOf,
  TESTS,
  testsOf,
  TIDY,
  useSparcServer,
  useVerify,
  WITH_EXAMPLE,
} from './tdd-fixtures';

// An endless loop that prints reaches its limit at once, on a machine of any speed.
const { server, refine } = useSparcServer({ sandbox: { outputLimitBytes: 100_000 } });
const ENDLESS = "for (;;) console.log('x'.repeat(1000));";

describe('a generated test that is itself broken', () => {
  const broken = `${TESTS}test('odd', () => assert.equal(double(4).valueOf(), eight));\n`;

  it.concurrent('is drawn again, and set aside if the model does no better', async () => {
    const task = await refine({ red: [broken, 'No tests.'] });
    expectPassed(task, RIGHT, 'passed-with-disputes');
    expect(server.callsOf(task, 'red')[1].prompt).toContain('the test "odd" uses eight');
    expect(artifactText(task, 'tests.ts')).toBe(broken);
    expect(evidenceOf(task).disputed).toMatchObject([{ test: 'odd' }]);
    expect(evidenceOf(task).suites[0].counted).not.toContain('odd');
  });
});

it.concurrent('a test on which the code never ends fails alone', async () => {
  const green = codeOf(`if (n === 1) ${ENDLESS}\n  return n + n;`);
  const task = await refine({ green }, { options: { candidates: 1, repairRounds: 0 } });
  expectFailed(task, /"doubles 1" fails: .*Printed more/);
  const record = { outcome: 'output-limit', passed: 3, failed: 1 };
  expect(evidenceOf(task).runs.at(-1)).toMatchObject(record);
});

describe('a generated test with a wrong value', () => {
  const objectionsTo = useVerify();
  const red = testsOf([0, 0], [1, 2], [2, 4], [37, 75]);
  const BENT = codeOf('return n + n + (n > 30 ? 1 : 0);');
  const CAPPED = codeOf('return Math.min(n + n, 50);');
  const options = { candidates: 2, repairRounds: 1, mutationSeconds: 0 };
  const sending = { text: WITH_EXAMPLE, options };

  it.concurrent('yields to candidates that agree, and verify runs them again', async () => {
    const task = await refine({ red, green: [RIGHT, TIDY], repair: BENT }, sending);
    expectPassed(task, RIGHT, 'passed-with-disputes');
    expect(server.callsOf(task).map(({ step }) => step)).toEqual(['red', 'green', 'green']);
    expect(evidenceOf(task).disputed).toMatchObject([
      { test: 'doubles 37', reason: expect.stringMatching(/expects 75, but 2 .* return 74/) },
    ]);
    expect(await objectionsTo(task)).toEqual([]);
    for (const forged of [CAPPED, codeOf('return n === 10 ? 0 : n * 2;')]) {
      const objections = await objectionsTo(task, { 'witness_2.ts': forged });
      expect(objections.join()).toContain('its witnesses do not agree');
    }
  });

  it.concurrent('yields to the only candidate, if that meets the example', async () => {
    const task = await refine(
      { red, repair: BENT },
      { ...sending, options: { ...options, candidates: 1 } },
    );
    expectPassed(task, RIGHT, 'passed-with-disputes');
    expect(messageOf(task)).toContain('but the one candidate that passes all else returns 74');
    expect(await objectionsTo(task)).toEqual([]);
  });

  it.concurrent('stands when another candidate passes it, though not in silence', async () => {
    const task = await refine({ red, green: [RIGHT, BENT] }, sending);
    expectPassed(task, BENT);
    expect(messageOf(task)).toMatch(/a candidate contradicts.* 74 \(1 candidate\) or 75/);
  });

  it.concurrent('is put to the caller when the candidates split', async () => {
    const asking = { ...sending, options: { ...options, onDisagreement: 'ask' } };
    const task = await refine({ red, green: [CAPPED, RIGHT], repair: BENT }, asking);
    expect(messageOf(task)).toMatch(
      /double\(37\) return\?\s+a\) 50 .*\s+b\) 74 .*\s+c\) 75 \(a generated test/,
    );
    await server.reply(task, 'x');
    const again = await settledAgain(server, task);
    expect(messageOf(again)).toBe(messageOf(task));
    await server.reply(task, '74');
    const done = await settledAgain(server, again);
    expectPassed(done, RIGHT, 'passed-with-disputes');
    expect(artifactText(done, 'examples.ts')).toContain('double(37), 74');
    expect(await objectionsTo(done)).toEqual([]);
  });

  it.concurrent(
    'without an example, yields to no twin, nor to a repair that singles it out',
    async () => {
      const task = await refine(
        { red, repair: codeOf('return n === 37 ? 75 : n + n;') },
        { options },
      );
      expectFailed(task, /double\(37\) return: 74 \(2 candidates\) or 75/);
      expect(stepsOf(task)).not.toContain('repair');
      expect((await server.statusesOf(task)).join()).toContain('a fixed answer where n is 37');
    },
  );
});
