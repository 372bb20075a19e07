import fc from 'fast-check';
import {
  contradictions,
  describeTests,
  exampleCallees,
  examplesAsTests,
  findExamples,
  loadReaders,
} from '../../../src/model/reading';

beforeAll(loadReaders);

const found = (request, language: any = 'typescript') =>
  findExamples(language, request, ['f']).map(({ call, expected }) => `${call} = ${expected}`);

test.each([
  ...['is', '==', '===', '=>', '->', '➞', 'returns', 'should return', 'gives', '//', '# =>'].map(
    (link) => `f(1, 2) ${link} 3`,
  ),
  'So f(1,2) is 3. Thanks!',
  '- `f(1, 2)` Returns `3`, because it adds.',
  'Make sure that `f(1, 2) == 3`.',
  '>>> f(1, 2)\r\n3\r\n',
  'console.log(f(1, 2)); // 3',
  'f(1, 2) is 3 and nothing is printed',
  'Currently f(1, 2) returns 4. f(1, 2) should return 3.',
])('%j states an example', (request) => expect(found(request)).toEqual(['f(1, 2) = 3']));

test.each([
  'f(1) is not 3',
  'f(1) !== 3',
  'f(1) >= 3',
  'f(1) is about 3',
  'f(1) is 3 times larger',
  'f(1) is 3 or 4',
  'f(1) gives 3 and 4',
  'f(1) gives 1, 2, 3',
  'f(1) is 3,000',
  'f(1) is 0.33...',
  'f(1) is 1 + 2',
  'f(1) is 3, if the cache is warm',
  'f(1) is [1, 2, ...]',
  'f(x) is 3',
  'f(process.exit()) is 3',
  'f(`${1}`) is 3',
  'g(1) is 3',
  'list.f(1) is 3',
  '2 * f(1) == 6',
  'The length of f(1) is 3.',
  'f(1) returns 3, but it should return 4.',
  'f(1)\n3',
])('%j states none', (request) => expect(found(request)).toEqual([]));

describe('an example that names no call', () => {
  const ASK = 'Write a function f(a, b) that adds.\n';

  test.each([
    'Input: 1, 2\nOutput: 3',
    'Example 1:\n\n    Input: a = 1, b = 2\r\n    Output: 3\r\n    Explanation: 1 + 2 = 3',
    '**Input:** `b = 2`, `a = 1`\n**Output:** `3`',
    '- input: a: 1\n  b: 2\n- expected output: 3 # the sum',
    'Input: 1, 2 -> Output: 3.',
    'Input: a = 1, b = 2\nOutput: 4\nExpected: 3\nFor a = 1, b = 2 the output should be 3',
    'For a = 1, b = 2 the output should be 3.',
    'For example, given `a = 1` and `b = 2`, the function should return `3`.',
    'For a = 1, b = 2, the carry is 0, so the result is 3.',
    'If a = 1 and b = 2, return 3.',
  ])('is read in %j', (text) => expect(found(ASK + text)).toEqual(['f(1, 2) = 3']));

  test.each([
    'Input: 1\nOutput: 3',
    'Input: 1, 2, 0\nOutput: 3',
    'Input: 1 2\nOutput: 3',
    'Input: a = 1, c = 2\nOutput: 3',
    'Input: a = 1, a = 2\nOutput: 3',
    'Input: 1, 2\nOutput: 3 apples',
    'Input: 1, 2\nOutput:\n3\n4',
    'Input: two numbers\nOutput: 3',
    'It prints the sum.\nInput: 1, 2\nOutput: 3',
    'Also g(a, b), which subtracts.\nInput: 1, 2\nOutput: 3',
    'If a = 0, return 0.',
    'In strict mode, for a = 1, b = 2 the result is 3.',
    'For a = 1, b = 2, the length of the result is 3.',
    'For a = 1, b = 2 the output should not be 3.',
    'For a = 1, b = 2 the output is 4, but it should be 3.',
  ])('is not read in %j', (text) => expect(found(ASK + text)).toEqual([]));

  test.each([
    ['def f(a: Dict[str, int], b=0) -> int:', 'Input: {"x": 1}', ['f({"x": 1}) = 3']],
    ['const f = (a: Map<K, V>, b?: () => void)', 'Input: a = {}', ['f({}) = 3']],
    ['def f(digits: str):', 'Input: 12', []],
    ['function f(items: number[])', 'Input: 12', []],
    ['function f(n: number): string', 'Input: 12', []],
    ['It is like f(n).', 'Input: 12', []],
  ])('takes its shape from %j', (signature, input, examples) =>
    expect(found(`${signature}\n${input}\nOutput: 3`)).toEqual(examples),
  );
});

test.each([
  ['f((1, 2)) is (3, (4,))', 'javascript', ['f([1, 2]) = [3, [4]]']],
  ['It returns an object: f(1) is (3, 4)', 'javascript', []],
  ['f(1) is ("a")', 'javascript', []],
  ['f(1) is ("a")', 'python', []],
  ['f(1) is ("a",)', 'python', ['f(1) = ("a",)']],
  ['Write an async function f(n). f(1) is 2.', 'javascript', []],
])('%j in %s states %j', (request, language, examples) =>
  expect(found(request, language)).toEqual(examples),
);

test('each language gets its own spelling', () => {
  const request = "f(True) is None and f(null) is {'a': false}.";
  expect(found(request)).toEqual(['f(true) = null', 'f(null) = {"a": false}']);
  expect(found(request, 'python')).toEqual(['f(True) = None', 'f(None) = {"a": False}']);
  expect(found('f(9007199254740993) is (1, 2)', 'python')).toEqual([
    'f(9007199254740993) = (1, 2)',
  ]);
});

test('callees are found before any name is known', () => {
  expect(
    exampleCallees('python', 'up("a") is "A", down("A") is "a"; len("a") is 1. See g(x).'),
  ).toEqual(['up', 'down']);
});

test('another spelling of a value is no contradiction', () => {
  const examples = findExamples('typescript', 'f(1) is 2. f(1.0) is 2.0. f(2) is 2. f(1) is 3.', [
    'f',
  ]);
  expect(contradictions(examples)).toMatchObject([
    [{ source: 'f(1) is 2' }, { source: 'f(1) is 3' }],
  ]);
});

test.each([
  [0.1 + 0.2, true],
  [0.31, false],
  ['0.3', false],
])('the test of a fraction, given %p, passes: %p', (actual, passes) => {
  const tests = examplesAsTests('javascript', [{ call: 'f()', expected: '0.3' }]);
  const run = new Function('test', 'assert', 'f', tests.replace(/^import .*/gm, ''));
  const attempt = () =>
    run(
      (_name, body) => body(),
      jest.requireActual('node:assert'),
      () => actual,
    );
  if (passes) expect(attempt).not.toThrow();
  else expect(attempt).toThrow();
});

test('the test of a fraction asserts also when the code is right, or it could never be green', () => {
  const tests = examplesAsTests('javascript', [{ call: 'f()', expected: '0.5' }]);
  const run = new Function('test', 'assert', 'f', tests.replace(/^import .*/gm, ''));
  const deepStrictEqual = jest.fn();
  run(
    (_name, body) => body(),
    { deepStrictEqual },
    () => 0.5,
  );
  expect(deepStrictEqual.mock.calls).toEqual([[0.5, 0.5]]);
});

test.each(['typescript', 'python'] as const)(
  'any value survives the way into a %s test',
  (language) => {
    const text = fc.string({ unit: fc.constantFrom(...'a \'"\\\n`$#{}()é🙂') });
    const value = fc.oneof(text, fc.integer(), fc.array(text), fc.dictionary(text, fc.boolean()));
    fc.assert(
      fc.property(value, value, (input, output) => {
        const request = `f(${JSON.stringify(input)}) is ${JSON.stringify(output)}.`;
        const [{ call, expected }] = findExamples(language, request, ['f']);
        const tests = describeTests(language, examplesAsTests(language, [{ call, expected }]));
        expect(tests).toMatchObject([{ checks: [{ call, expected }] }]);
        if (language === 'typescript')
          expect([tests[0].name, JSON.parse(expected)]).toEqual([call, output]);
      }),
      { seed: 7, numRuns: 150 },
    );
  },
);

test('the base case of a sequence is no example for the function that lists it', () => {
  const recurrence = 'f(1) = 2\nf(n) = 2 * f(n - 1)\n';
  expect(found(`${recurrence}f(3) = [2, 4, 8]`)).toEqual(['f(3) = [2, 4, 8]']);
  expect(found(`${recurrence}f(3) = 8`)).toEqual(['f(1) = 2', 'f(3) = 8']);
});
