import { ADD_TESTS, HEADER, RIGHT_ADD, sandboxWith, summary, WRONG_ADD } from './fixtures';

const { sandbox, runTs, tempDir } = sandboxWith();

describe('a node:test suite', () => {
  it('loses no test and no assertion, whichever form declares it', async () => {
    const run = await runTs(
      RIGHT_ADD,
      `import { test, describe, it, suite } from 'node:test';
      import assert, { strict, deepStrictEqual } from 'node:assert';
      import * as all from 'assert/strict';
      import { add } from './implementation.js';
      import { add as same } from './implementation.ts';
      describe('outer', () => {
        it('loops', () => { for (const n of [1, 2, 3]) assert(add(n, 0) === n); });
        suite('inner', async () => {
          await null;
          it('named', () => { deepStrictEqual([add(1, 1)], [2]); strict.equal(add, same); });
        });
      });
      await test('awaited', async (t) => {
        t.assert.equal(add(1, 1), 2);
        await t.test('child', () => all.throws(() => { throw new Error(); }));
        t.test('unawaited child', () => all.rejects(Promise.reject(new Error())));
      });
      test('callback', (t, done) => { setTimeout(() => { assert.ok(1); done(); }, 5); });
      test('unreached', () => { if (add(1, 1) === 3) assert.fail(); });
      test('twice', () => {});
      test('twice', () => {});
      test(function byFunctionName() {});`,
    );
    expect(run.outcome).toBe('finished');
    expect(summary(run)).toEqual([
      'outer > loops: passed, 3',
      'outer > inner > named: passed, 2',
      'awaited: passed, 1',
      'awaited > child: passed, 1',
      'awaited > unawaited child: passed, 1',
      'callback: passed, 1',
      'unreached: passed, 0',
      'twice: passed, 0',
      'twice (2): passed, 0',
      'byFunctionName: passed, 0',
    ]);
  });

  it('runs hooks in the order that Node does, and undoes mocks', async () => {
    const run = await runTs(
      '',
      `import { test, describe, it, before, after, beforeEach, afterEach, mock } from 'node:test';
      import assert from 'node:assert/strict';
      const log = [];
      describe('a', () => {
        before(async () => { await null; log.push('before'); });
        beforeEach(() => log.push('each'));
        afterEach(() => log.push('/each'));
        after(() => log.push('after'));
        it('one', (t) => { t.mock.method(Math, 'random', () => 7); log.push(Math.random()); });
        describe('b', () => {
          afterEach(() => log.push('/inner'));
          it('two', (t) => {
            t.mock.timers.enable({ apis: ['setTimeout'] });
            const spy = mock.fn();
            setTimeout(spy, 60_000);
            t.mock.timers.tick(60_000);
            log.push(spy.mock.callCount());
          });
        });
      });
      test('order', async () => {
        await new Promise((resolve) => setTimeout(resolve, 1));
        assert.equal(log.join(' '), 'before each 7 /each each 1 /inner /each after');
        assert.ok(Math.random() < 1);
      });`,
    );
    expect(summary(run)).toEqual([
      'a > one: passed, 0',
      'a > b > two: passed, 0',
      'order: passed, 2',
    ]);
  });

  it('hides no test behind skip or todo', async () => {
    const run = await runTs(
      RIGHT_ADD,
      `${HEADER}test.skip('a', () => {}); test.todo('b'); test('c', { skip: 'why' }, () => {});
      test('d', (t) => t.skip()); test('e', { todo: true }, () => assert.fail());
      test.describe.skip('f', () => test('g', () => {}));`,
    );
    expect(summary(run)).toEqual(['a', 'b', 'c', 'd', 'e', 'f > g'].map((n) => `${n}: skipped, 0`));
  });

  it('hides no test behind only', async () => {
    const run = await runTs(RIGHT_ADD, `${ADD_TESTS}test.only('chosen', () => assert.ok(1));`);
    expect(summary(run)).toEqual(['adds: skipped, 0', 'chosen: passed, 1']);
  });

  it('does not pass a test whose failure comes late or from the side', async () => {
    const run = await runTs(
      RIGHT_ADD,
      `${HEADER}
      test('unawaited rejects', () => { assert.rejects(async () => add(1, 2)); });
      test('unawaited then', () => { Promise.resolve().then(() => assert.equal(add(1, 2), 4)); });
      test('timer', () => { setTimeout(() => assert.equal(add(1, 2), 4), 20); });
      test('timer before done', (t, done) => { setTimeout(() => { assert.fail(); done(); }); });
      test('plan', (t) => { t.plan(2); t.assert.ok(1); });
      test('timeout', { timeout: 10 }, () => new Promise(() => {}));
      test('falsy', () => { throw undefined; });
      for (const hook of ['before', 'beforeEach', 'afterEach', 'after']) {
        test.describe(hook, () => { test[hook](() => assert.fail()); test('t', () => {}); });
      }
      test('bystander', async () => { await new Promise((r) => setTimeout(r, 60)); });`,
    );
    expect(run.cases).toHaveLength(12);
    expect(run.cases.filter((c) => c.status !== 'failed').map((c) => c.name)).toEqual([
      'bystander',
    ]);
  });

  it('is not held up by a timer that the code leaves running', async () => {
    const run = await runTs(
      `${RIGHT_ADD}setInterval(() => {}, 10); Deno.stdout.writeSync(new Uint8Array([65]));`,
    );
    expect(summary(run)).toEqual(['adds: passed, 1']);
  });

  it('takes JavaScript, a BOM, CRLF and an import made inside a test', async () => {
    const tests = `\ufeffimport test from 'node:test';\r\nimport assert from 'assert';\r
      test('late', async () => assert.equal((await import('./implementation')).add(1, 2), 3));`;
    const run = await sandbox.runTests({
      language: 'javascript',
      code: `\ufeff${RIGHT_ADD}`,
      tests,
    });
    expect(summary(run)).toEqual(['late: passed, 1']);
  });

  it('does not count the assertions of the implementation', async () => {
    const code = `import assert from 'node:assert'; export const add = (a, b) => (assert(a), a + b);`;
    expect(summary(await runTs(code))).toEqual(['adds: passed, 1']);
  });
});

describe('a failure', () => {
  it('names both values and the line of the test', async () => {
    expect((await runTs(WRONG_ADD)).cases[0]).toMatchObject({
      expected: '3',
      actual: '-1',
      message: `Expected 3 but got -1.\nat line 4 of the tests: test('adds', () => assert.equal(add(1, 2), 3));`,
    });
  });

  it("names the line that calls an assertion helper, not the helper's own", async () => {
    const tests = `${HEADER}function assertSame(a, b) { assert.equal(a, b); }
test('adds', () => { assertSame(add(1, 2), 3); });`;
    expect((await runTs(WRONG_ADD, tests)).cases[0].message).toMatch(/of the tests: test\('adds'/);
  });

  it('prints equal values alike, and long unequal ones differently', async () => {
    const { cases } = await runTs(
      '',
      `${HEADER}const long = (end) => [...Array(5000).keys(), end];
      test('a', () => assert.deepEqual({ x: 1, y: '2' }, 0));
      test('b', () => assert.deepEqual({ y: '2', x: 1 }, 0));
      test('c', () => assert.deepEqual(long(1), long(2)));`,
    );
    expect(cases.slice(0, 2).map((c) => c.actual)).toEqual(Array(2).fill("{ x: 1, y: '2' }"));
    expect(cases[2].actual).not.toBe(cases[2].expected);
    expect(cases[2].message.length).toBeLessThan(800);
  });

  it.each([
    ['a syntax error', 'export const add = (', ADD_TESTS, /implementation\.ts:1/],
    ['a missing export', 'export const sum = 1;', ADD_TESTS, /export named 'add'/],
    ['a throw at load', `${RIGHT_ADD}throw new Error('boom');`, ADD_TESTS, /boom \(line 2/],
    ['a missing file', `import './other.ts'; ${RIGHT_ADD}`, ADD_TESTS, /other\.ts/],
    ['a package', `import 'lodash'; ${RIGHT_ADD}`, ADD_TESTS, /lodash.*cannot be imported/s],
    [
      'a broken suite',
      RIGHT_ADD,
      `${ADD_TESTS}test.describe('x', () => expect(1));`,
      /expect is not/,
    ],
  ])('from %s is a load error, without host paths', async (_, code, tests, problem) => {
    const run = await runTs(code, tests);
    expect(run).toMatchObject({ outcome: 'load-error', problem: expect.stringMatching(problem) });
    for (const path of [tempDir, 'sparc-run-', 'file:']) expect(run.problem).not.toContain(path);
  });
});
