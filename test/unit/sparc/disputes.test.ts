import { brokenTests } from '../../../src/domain/sparc/broken-tests';
import { groundsInDelivery } from '../../../src/domain/sparc/disputes';
import { readStubRuns } from '../../../src/domain/sparc/gates';

const failedWith = (message: string, stopped?: any): any => ({
  outcome: 'finished',
  cases: [{ name: 'a', status: 'failed', assertions: 0, message }],
  stopped,
});

describe('a test is broken', () => {
  it.each([
    ['ReferenceError: x is not defined\nat line 3', true],
    ["NameError: name 'x' is not defined", true],
    ["ModuleNotFoundError: No module named 'numpy'", true],
    ["FixtureLookupError: ('data', <FixtureRequest>)", true],
    ["NameError: name 'x' is not defined (line 2 of the implementation)", false],
    ["TypeError: object of type 'NoneType' has no len()", false],
    ["Expected 'NameError: x is not defined' but got None.", false],
  ])('on %j: %p', (message, isBroken) =>
    expect(brokenTests([failedWith(message)], [])).toHaveLength(Number(isBroken)),
  );

  it('if it hangs on both stubs, and not if one stub makes it wait', () => {
    const hung = failedWith('Stopped', { test: 'a', outcome: 'time-limit' });
    expect(brokenTests([hung, hung], [])).toMatchObject([{ test: 'a' }]);
    expect(brokenTests([hung, failedWith('Error')], [])).toEqual([]);
  });

  it('and then earns no red', () => {
    const run = failedWith('Error: f is not implemented');
    const outline = { name: 'a', asserts: true, source: 'assert(f() + x)', unbound: ['x'] };
    expect(readStubRuns({ throws: run, returnsNothing: run }, [outline])).toMatchObject({
      counted: [],
      problem: expect.stringContaining('the test "a" uses x'),
    });
  });
});

it("finds a dispute's grounds again in the delivered files, and no others", () => {
  const test = (name: string, expected: string): any => ({
    name,
    checks: [{ call: `${name}()`, expected }],
  });
  const generated = ['a', 'b', 'c', 'd'].map((name) => test(name, '1'));
  const grounds = groundsInDelivery(generated, {} as any, [
    { suite: 'examples', file: 'examples.ts', tests: [test('a', '2'), test('d', '1')] },
    { suite: 'caller-tests', file: 'x.test.ts', tests: [test('b', '2')] },
    { suite: 'generated-tests', file: 'tests.ts', tests: [test('c', '2')] },
  ]);
  expect(grounds).toEqual([
    { test: 'a', reason: 'It expects a() to be 1, but the request says 2.' },
    { test: 'b', reason: 'It expects b() to be 1, but x.test.ts says 2.' },
  ]);
});
