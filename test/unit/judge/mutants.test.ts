import { hunkMutantsOf } from '../../../src/judge/repository/hunk-mutants';
import { hunksBetween } from '../../../src/judge/source/hunks';
import { quoting, type Mutant } from '../../../src/judge/repository/mutants';
import { grammarOf, withTree } from '../../../src/syntax/parse';

const quote = quoting((text) => text.replaceAll('hunter2', '[secret]'));
const apply = (text: string, { start, end, text: put }: Mutant) =>
  text.slice(0, start) + put + text.slice(end);
const hunksOf = (path: string, before: string, after: string, unreached: number[] = []) =>
  hunkMutantsOf(
    { path, before, after, hunks: hunksBetween(before, after) },
    grammarOf(path)!,
    quote,
    (line) => unreached.includes(line),
  );
const saidOf = async (...patch: Parameters<typeof hunksOf>) =>
  (await hunksOf(...patch)).flatMap(({ mutants }) => mutants.map((it) => `${it.line}: ${it.what}`));

test.each([
  ['a.js', 'function f(a) {\n  if (a <= "é😀<".length) {\n    save(a);\n  }\n  return true;\n}\n'],
  ['a.ts', 'function f(a: Set<1>) {\n  if (a <= b) {\n    save(a);\n  }\n  return true;\n}\n'],
  ['a.py', 'def f(a):\n    if a <= b:\n        save(a)\n    # 1 < 2\n    return True\n'],
  ['a.go', 'package a; func f() bool {\n\tif a <= b {\n\t\tsave(a)\n\t}\n\treturn true\n}\n'],
  ['a.rs', 'fn f(a: Vec<u8>) -> bool {\n  if a <= b {\n    save(a);\n  }\n  true\n}\n'],
  ['A.java', 'class A { List<B> f() {\n  if (a <= b) {\n    save(a);\n  }\n  return true;\n} }\n'],
])('each mutant of %s parses, and each line has a turn before any has two', async (path, text) => {
  const { mutants } = (await hunksOf(path, '', text))[0]!;
  expect(mutants.map(({ line }) => line)).toEqual([2, 5, 3, 2, 2]);
  expect(mutants.map(({ what }) => what)).toEqual([
    '`<=` became `<`',
    expect.stringMatching(/^`true` became `false`$/i),
    expect.stringMatching(/^`save\(a\);?` was left out$/),
    expect.stringMatching(/^the condition `a <= .*` became `false`$/i),
    expect.stringMatching(/^the condition `a <= .*` became `true`$/i),
  ]);
  for (const mutant of mutants) {
    const mutated = apply(text, mutant);
    expect(await withTree(grammarOf(path)!, mutated, (root) => root.hasError)).toBe(false);
  }
  expect(apply(text, mutants[0]!)).toBe(text.replace('<=', '<'));
});

test.each([
  ['a comment', 'a.js', 'f(1); // 1 < 2\n', '/* 2 > 1 */\nf(1);\n'],
  ['layout', 'a.js', "x = f(a + 1, 'b')\n", 'x = (f(\n  a + 1,\n  "b",\n));\n'],
  ['types', 'a.ts', 'let a = 1;\n', 'interface A { b: 1 }\nlet a: 1 | 2 = 1;\n'],
  [
    'a docstring and an import',
    'a.py',
    'def f():\n    g()\n',
    'import os\ndef f():\n    """1 + 1"""\n    g()\n',
  ],
  ['a comment in Go', 'a.go', 'package a\nvar A = 1\n', 'package a\n\n// A is 1.\nvar A = 1\n'],
])('a hunk of %s is left alone', async (_, path, before, after) => {
  expect(await hunksOf(path, before, after)).toEqual([]);
});

test.each([
  ['indentation in Python', 'a.py', 'if a:\n    f()\ng()\n', 'if a:\n    f()\n    g()\n'],
  ['parentheses that bind', 'a.js', 'x = a + b * c;\n', 'x = (a + b) * c;\n'],
  ['a line inside a text', 'a.py', 'x = """\na\\n\nb\n"""\n', 'x = """\na\\n\nc\n"""\n'],
  ['a deleted first line', 'a.js', 'f();\ng();\n', 'g();\n'],
  ['a deleted last line', 'a.js', 'f();\ng();\n', 'f();\n'],
  ['an added line with no line end', 'a.js', 'f();\n', 'f();\ng();'],
])('undoing %s gives the old file', async (_, path, before, after) => {
  const hunks = await hunksOf(path, before, after);
  expect(hunks.map(({ undo }) => apply(after, undo!))).toEqual([before]);
});

test('only lines that are new and reached take a fault, and no error message or secret is in one', async () => {
  const before = 'def f(a):\n    log(a + 1)\n';
  const after = `def f(a):
    with lock:
        log(a + 1)
        login("hunter2")
        retry(2)
        raise Failed(a - 3)
`;
  expect(await saidOf('a.py', before, after, [5])).toEqual(['4: `login("[secret]")` was left out']);
  expect((await hunksOf('a.py', before, after, [5]))[0]?.undo).toBeUndefined();
});

test('a very deep expression does not overflow the stack', async () => {
  expect(await saidOf('a.js', '', `x = ${'a +\n'.repeat(8000)}a;\n`)).toContain(
    '2: `+` became `-`',
  );
});
