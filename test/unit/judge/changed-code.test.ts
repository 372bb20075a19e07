import { changedCodeIn } from '../../../src/judge/repository/changed-code';
import { hunksBetween } from '../../../src/judge/source/hunks';

/** `-` and `+` start the lines that a patch removes and adds. */
async function read(path: string, ...lines: string[]) {
  const without = (sign: string) =>
    lines.flatMap((line) => (line[0] === sign ? [] : `${line.replace(/^[-+]/, '')}\n`)).join('');
  const [before, after] = [without('+'), without('-')];
  return (await changedCodeIn([{ path, before, after, hunks: hunksBetween(before, after) }]))[0];
}

describe('a test has to run the function', () => {
  test.each<[string, string, string[], number[][]]>([
    ['that lost a line', 'a.js', ['function f(x) {', '-  x++;', '  return x;', '}'], [[2]]],
    [
      'that lost its last line',
      'a.py',
      ['+# Why.', 'def f(x):', '  g(x)', '-  h(x)', 'def k():', '  pass'],
      [[3]],
    ],
    [
      'that is new and exported',
      'a.js',
      ['+const g = () => 1;', '-module.exports = { f };', '+module.exports = { f, g };'],
      [[1]],
    ],
    [
      'that is new and typed',
      'a.ts',
      ['+export async function g(a: number): Promise<number> {', '+  return a;', '+}'],
      [[2]],
    ],
    [
      'that uses a new import',
      'a.js',
      [
        `+const { ceil } = require('./round');`,
        '-exports.f = (x) => x;',
        '+exports.f = (x) => ceil(x);',
      ],
      [[2]],
    ],
    [
      'that reads a private constant',
      'a.js',
      ['-const SIZE = 1;', '+const SIZE = 2;', 'exports.f = () => SIZE;'],
      [[2]],
    ],
    [
      'that is a new method',
      'a.py',
      [
        '+import math',
        'class A:',
        '  size = 1',
        '+  def g(self):',
        '+    """Rounds."""',
        '+    return math.ceil(1)',
      ],
      [[6]],
    ],
    [
      'that is new in Go',
      'a.go',
      ['package a', '+import "math"', '+func G() float64 {', '+  return math.Ceil(1)', '+}'],
      [[4]],
    ],
    [
      'and a comment changes nothing',
      'a.js',
      ['function f(x) {', '+  // Math.ceil', '  return x;', '}'],
      [],
    ],
  ])('%s', async (_, path, lines, functions) => {
    expect(await read(path, ...lines)).toMatchObject({ functions, showsOnLoad: false });
  });
});

describe('a test may see without running a function', () => {
  const fix = ['-exports.f = () => 1;', '+exports.f = () => 2;'];

  test.each<[string, string, string[]]>([
    [
      'an exported pattern',
      'a.js',
      ['-const NAME = /a/;', '+const NAME = /b/;', 'module.exports = { NAME };', ...fix],
    ],
    ['a row of a table', 'a.js', ['exports.rows = [', '+  1,', '];', ...fix]],
    [
      'an old function that is now exported',
      'a.js',
      ['-module.exports = {};', '+module.exports = { old };', ...fix],
    ],
    ['a re-export', 'a.ts', [`+export * from './old';`, ...fix]],
    ['an import for its effect', 'a.js', [`+import './polyfill';`, ...fix]],
    ['a new function that is registered', 'a.js', ['+use(function g() { return 1; });']],
    ['statements that swap places', 'a.js', ['-use(a);', 'use(b);', '+use(a);']],
    [
      'a function that is gone',
      'a.py',
      ['class A(B):', '  size = 1', '-  def f(self):', '-    return 1'],
    ],
    [
      'a signature',
      'a.ts',
      ['-export function f(a: string) {', '+export function f(a?: string) {', '  return a;', '}'],
    ],
    ['a docstring', 'a.py', ['def f():', '-  """Old."""', '+  """New."""', '  return 1']],
    ['a decorator', 'a.py', ['+@property', 'def f():', '-  return 1', '+  return 2']],
    ['an annotation', 'A.java', ['class A {', '+  @JsonIgnore', '  int f() { return 1; }', '}']],
    ['a constant in Go', 'a.go', ['package a', '-const Size = 1', '+const Size = 2']],
  ])('%s', async (_, path, lines) => {
    expect(await read(path, ...lines)).toMatchObject({ showsOnLoad: true });
  });

  test('a type, even if nothing loads its file', async () => {
    const code = await read('a.ts', 'export interface A {', '+  size: number;', '}');
    expect(code).toMatchObject({ changesTypes: true, hunks: [[]] });
  });
});

test.each([
  ['a.js', 'var app = express();\n', 'var app = module.exports = express();\n'],
  ['a.go', 'package a\ntype F func() int\n', 'package a\ntype F = func() int\n'],
])(
  'a change to %s outside any function shows without a line being run',
  async (path, before, after) => {
    const [code] = await changedCodeIn([
      { path, before, after, hunks: hunksBetween(before, after) },
    ]);
    expect(code!.showsOnLoad).toBe(true);
  },
);
