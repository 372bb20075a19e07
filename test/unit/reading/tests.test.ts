import {
  describeTests,
  dropUnfinishedTest,
  importedNames,
  mendTests,
  readTests,
  removeTests,
  loadReaders,
} from '../../../src/model/reading';

beforeAll(loadReaders);

describe('TypeScript and JavaScript', () => {
  const TS = { language: 'typescript', names: ['add'] } as const;
  const HEADER = `import { test } from 'node:test';
import assert from 'node:assert';
import { add } from './implementation';
`;
  const one = (body, name = 'adds') => `\ntest('${name}', () => {\n  ${body}\n});\n`;
  const BODY = one('assert.strictEqual(add(1, 2), 3);');
  const CLEAN = HEADER + BODY;
  const PASTED = 'function add(a, b) {\n  return a + b;\n}\n';

  test.each([
    ['nothing', CLEAN],
    ['no imports', BODY],
    ['require()', CLEAN.replace(/import (.*) from '(?:node:)?(.*)'/g, "const $1 = require('$2')")],
    ['a wrong path', CLEAN.replace('./implementation', '../src/add.js')],
    ['a package name', CLEAN.replace('./implementation', 'my-adder')],
    ['a default import', CLEAN.replace('{ add }', 'add')],
    ['a repeated header', HEADER + CLEAN],
    ['a pasted implementation', PASTED + BODY],
    ['a pasted and imported implementation', `${HEADER}${PASTED}module.exports = add;\n${BODY}`],
    ['.only', CLEAN.replace('test(', 'test.only(')],
    ['a loose equal', CLEAN.replace('strictEqual', 'equal')],
    ['vitest', `import { test, expect } from 'vitest';${one('expect(add(1, 2)).toBe(3);')}`],
    ['a duplicate', CLEAN + BODY],
    ['a cut in mid-test', `${CLEAN}\ntest('more', () => {\n  assert.strictEqual(add(1, 2), 3)`],
    ['a cut in a title', `${CLEAN}\ntest('mo`],
  ])('a suite with %s wrong comes out clean', (_name, tests) => {
    expect(mendTests(tests, TS)).toBe(CLEAN);
    expect(readTests(`\`\`\`js\n${PASTED}\`\`\`\nTests:\n\`\`\`js\n${tests}`, TS)).toBe(CLEAN);
  });

  test('names are found from use when none is known', () => {
    expect(mendTests(BODY, { ...TS, names: [] })).toBe(CLEAN);
  });

  test('a reply without tests gives none', () => expect(readTests(PASTED, TS)).toBeUndefined());

  test.each([
    ['assert.equal(add(), [1]);', 'assert.deepStrictEqual(add(), [1]);'],
    ['assert.notStrictEqual(add(), {});', 'assert.notDeepStrictEqual(add(), {});'],
    ['const e = [1]; assert.equal(add(), e);', 'const e = [1]; assert.deepStrictEqual(add(), e);'],
    ['const a = []; assert.equal(add(a), a);', 'const a = []; assert.strictEqual(add(a), a);'],
    ['console.assert(add() === 1);', 'assert.ok(add() === 1);'],
    ['expect(add()).not.toEqual([1]);', 'assert.notDeepStrictEqual(add(), [1]);'],
    ['expect(add() || 1).toBeGreaterThan(2);', 'assert.ok((add() || 1) > 2);'],
    ['expect(add()).toHaveLength(2);', 'assert.strictEqual(add().length, 2);'],
    ['expect(add).toThrow(RangeError);', 'assert.throws(add, RangeError);'],
    ["expect(add).toThrow('x');", "assert.throws(add, (error) => error.message.includes('x'));"],
    ['return expect(add()).rejects.toThrow();', 'return assert.rejects(add());'],
  ])('%s becomes %s', (written, mended) => {
    expect(mendTests(HEADER + one(written), TS)).toBe(HEADER + one(mended));
  });

  test('a cut closes the open suite, and a mistake in the middle drops nothing', () => {
    const suite = "describe('s', () => {\n  it('a', () => {});\n";
    expect(dropUnfinishedTest('typescript', `${suite}  it('b', () => { f(`)).toBe(`${suite}});\n`);
    const broken = CLEAN + one('add(1 2);') + BODY;
    expect(dropUnfinishedTest('typescript', broken)).toBe(broken);
  });

  test('types and other modules are not among the imported names', () => {
    const tests = `import { a as b, type T, Shape } from './implementation.ts';
      import * as all from './implementation'; import { x } from 'node:os';
      const s: Shape = all.c(b); const { d } = all;`;
    expect(importedNames('typescript', tests)).toEqual(['a', 'c', 'd']);
  });

  test.each([
    [
      "assert.deepEqual(add( 1.0,'a' ), {b: 0x2, 'a': [-1,]});",
      ['add(1, "a")', '{"a": [-1], "b": 2}'],
    ],
    ['const a = [1]; const r = add(a); const e = 2; assert.equal(r, e);', ['add([1])', '2']],
    ['assert.equal(3, add({ b: 1, a: 2 }));', ['add({"b": 1, "a": 2})', '3']],
    ['const a = []; a.push(1); assert.equal(add(a), 1);', []],
    ['let a = 1; a++; assert.equal(add(a), 1);', []],
    ['assert.equal(add(1).length, 1);', []],
    ['assert.equal(add(1), 1 + 2);', []],
    ['assert.notEqual(add(1), 1);', []],
    ['assert.ok(add(1));', []],
  ])('%s checks %j', (body, check) => {
    const [{ asserts, checks }] = describeTests('typescript', HEADER + one(body));
    expect([asserts, checks.flatMap(({ call, expected }) => [call, expected])]).toEqual([
      true,
      check,
    ]);
  });

  test('tests are named by their suites, assert through helpers, and can be removed', () => {
    const tests = `${HEADER}const inner = (v) => assert(v);
function outer(v) { inner(v); }
describe('s', () => {
  it('helped', () => outer(add()));
  it('idle', () => { add(); /* assert(1) */ });
});
`;
    expect(describeTests('typescript', tests)).toMatchObject([
      { name: 's > helped', asserts: true },
      { name: 's > idle', asserts: false },
    ]);
    expect(removeTests('typescript', tests, ['s > idle'])).toBe(tests.replace(/.*idle.*\n/, ''));
    expect(removeTests('typescript', tests, ['s > idle', 's > helped'])).not.toContain('describe');
  });
});

describe('Python', () => {
  const PY = { language: 'python', names: ['add'] } as const;
  const BODY = 'def test_adds():\n    assert add(1, 2) == 3\n';
  const CLEAN = `from implementation import add\n\n\n${BODY}`;

  test.each([
    ['nothing', CLEAN],
    ['no imports', BODY],
    ['a wrong module', CLEAN.replace('implementation', 'adder')],
    ['a pasted implementation', `def add(a, b):\n    return a + b\n\n${BODY}`],
    ['a duplicate', `${CLEAN}\n${BODY}`],
    ['a cut in a call', `${CLEAN}\n@pytest.mark.slow\ndef test_more():\n    assert add(1,`],
    ['a cut after an operator', `${CLEAN}\ndef test_more():\n    assert add(1, 1) ==`],
    ['a cut in a name', `${CLEAN}\ndef te`],
  ])('a suite with %s wrong comes out clean', (_name, tests) => {
    expect(mendTests(tests, PY)).toBe(CLEAN);
    expect(readTests(`Tests:\r\n\`\`\`python\r\n${tests}`, PY)).toBe(CLEAN);
  });

  test('a cut anywhere keeps whole tests only, and a mistake before the last test drops nothing', () => {
    const last = `
@pytest.mark.parametrize("a", [
    1,
])
def test_more(a):
    """Two
    lines."""
    def inner(b):
        return add(a, [b,
            "c d"])
`;
    const start = CLEAN + last.slice(0, last.indexOf('    def inner'));
    for (const cut of [
      '\n@pytest.mark',
      '[\n    1',
      ')\ndef t',
      '(a):',
      'Two\n    li',
      'r(b):',
      '[b,',
      '"c',
    ]) {
      const tests = CLEAN + last.slice(0, last.indexOf(cut) + cut.length);
      expect([cut, dropUnfinishedTest('python', tests)]).toEqual([cut, CLEAN]);
    }
    const broken = `${start.replace('"a",', '"a" "b" c,')}\n${BODY}`;
    expect(dropUnfinishedTest('python', broken)).toBe(broken);
    const starred = `${CLEAN}\ndef test_more():\n    *a, b = add(1, 2)\n`;
    expect(dropUnfinishedTest('python', starred)).toBe(starred);
  });

  test('a test does not hide an earlier one of its name, and pytest is imported', () => {
    const second = 'def test_adds():\n    with pytest.raises(TypeError):\n        add()\n';
    expect(mendTests(CLEAN + second, PY)).toBe(
      `import pytest\n${CLEAN}${second.replace('adds', 'adds_2')}`,
    );
  });

  test('imports are read in each form, and not from strings', () => {
    const tests = `from implementation import (\n  a as b,  # c\n  d,\n)\nimport implementation as m
m.e("m.f")\n"""\nfrom implementation import g\n"""\n`;
    expect(importedNames('python', tests)).toEqual(['a', 'd', 'e']);
  });

  test('tests are described and removed', () => {
    const tests = `${CLEAN}
class TestMore:
    def test_variables(self):
        items = [1.0, 'a == b']
        result = add(items, key=(1,))
        assert result == {'b': 2.0, 'a': None}, "no, wrong"
        assert add(1) == 1 or add(2) == 2

    def test_idle(self):
        add("assert")
`;
    expect(describeTests('python', tests)).toMatchObject([
      { name: 'test_adds', asserts: true, checks: [{ call: 'add(1, 2)', expected: '3' }] },
      {
        name: 'TestMore > test_variables',
        checks: [{ call: 'add([1.0, "a == b"], key=(1,))', expected: '{"a": None, "b": 2}' }],
      },
      { name: 'TestMore > test_idle', asserts: false },
    ]);
    const both = ['TestMore > test_variables', 'TestMore > test_idle'];
    expect(removeTests('python', tests, both)).toBe(CLEAN);
  });
});
