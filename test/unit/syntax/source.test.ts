import { bareCodeOf, essenceOf } from '../../../src/syntax/bare-code';
import { importsInFile } from '../../../src/syntax/imports';

test.each([
  [
    'a.ts',
    "\nlet a: string = '{'; // }\nf(/[(]/, `\n`);",
    '\nlet a: string = """;     \nf(""""", """);',
  ],
  ['a.jsx', "<p>don't</p>; f('é😀');", '<p>don\'t</p>; f(""""");'],
  ['a.py', 'a = f"{b!r}#" # (\n', 'a = """""""""    \n'],
  ['a.go', "package a\nvar b, c = '(', `\n`", 'package a\nvar b, c = """, """'],
])(
  'no bracket or word of a comment or literal is left in the code of %s',
  async (path, text, code) => {
    expect(await bareCodeOf(path, text)).toBe(code);
  },
);

test.each([
  ['a.js', 'f(a, "x");', '// Why.\nf( a,"x" ) /* so */\n', true],
  ['a.py', 'if a:\n    b()\n', 'if a:  # why\n\n    b( )\n', true],
  ['a.js', 'f("a b")', 'f("a  b")', false],
  ['a.js', 'f(`${a} // b`)', 'f(`${a} // c`)', false],
  ['a.py', 'f"{a:.2f}"', 'f"{a:.3f}"', false],
  ['a.py', 'if a:\n    b()\n    c()\n', 'if a:\n    b()\nc()\n', false],
  ['a.go', 'package a\nvar b = "x"', 'package a\nvar b = "y"', false],
  ['a.txt', '# a', '# b', false],
])('in %s, whether %j runs like %j is %s', async (path, one, other, isAlike) => {
  expect((await essenceOf(path, one)) === (await essenceOf(path, other))).toBe(isAlike);
});

test.each([
  [
    'a.ts',
    `import d, { a as b, type T, /* c, */ e } from './a';
    import type { U } from './types';
    import * as all from './all';
    export { f as g } from './f';
    const { h, i: j, k = 1, ...rest } = await import('./h');
    // import { no } from './comment';
    const text = "require('./string')";`,
    {
      './a': ['default', 'a', 'e'],
      './types': [],
      './all': [],
      './f': ['f'],
      './h': ['h', 'i', 'k'],
    },
  ],
  [
    'a.py',
    'import os, a.b as c\nfrom ..m import (\n  d as e,  # f,\n  g)\n"""\nimport no\n"""\n',
    { os: [], 'a.b': [], '..m': ['d', 'g'] },
  ],
])(
  'the imports of %s come from its code alone, and hold no types',
  async (path, text, expected) => {
    const imports = await importsInFile(path, text);
    expect(Object.fromEntries(imports.map(({ from, names }) => [from, names]))).toEqual(expected);
  },
);
