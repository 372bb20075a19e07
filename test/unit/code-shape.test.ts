import { shapeOf } from '../../src/domain/sparc/code-shape';

it.each([
  ['a name after a spread', 'return [...seen].sort()', 'return [...unique].sort()'],
  ['types', 'function f(a) { return a }', 'function f<T>(a: T[] | null): Set<T> { return a }'],
  ["Python's types", 'def f(a):\n  return a', 'def f(a: List[int]) -> int:\n  return a'],
  ['a temporary variable', 'return a + b', 'const sum = a + b; return sum'],
  ['a message', "throw new Error('No!')", 'throw new Error("a-b")'],
])('%s makes no other program', (_, one, other) => {
  expect(shapeOf(one)).toBe(shapeOf(other));
});

it.each([
  ['an operator', 'return n + n', 'return n * 2'],
  ['a method', 'return a.map(f)', 'return a.flatMap(f)'],
  ['a loop', 'for (const x of a) f(x)', 'while (a) f(x)'],
])('%s does', (_, one, other) => {
  expect(shapeOf(one)).not.toBe(shapeOf(other));
});
