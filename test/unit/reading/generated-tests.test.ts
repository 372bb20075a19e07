import { describeTests, examplesAsTests, mendTests, loadReaders } from '../../../src/model/reading';
import { describeWithPython, sandboxWith } from '../sandbox/fixtures';

beforeAll(loadReaders);

const { sandbox } = sandboxWith();

const script = (...bodies: string[]) =>
  mendTests(bodies.map((body, at) => `test('t${at}', () => { ${body} });\n`).join(''), {
    language: 'typescript',
    names: ['f'],
  });
const python = (...bodies: string[]) =>
  mendTests(bodies.map((body, at) => `def test_${at}():\n    ${body}\n\n`).join(''), {
    language: 'python',
    names: ['f'],
  });

async function expectStatuses(language: any, code: string, table: [string, string][]) {
  const tests = (language === 'python' ? python : script)(...table.map(([body]) => body));
  expect(mendTests(tests, { language, names: ['f'] })).toBe(tests);
  const { cases } = await sandbox.runTests({ language, code, tests });
  expect(cases.map(({ status }, at) => [table[at][0], status])).toEqual(table);
}

describe('a generated test forgives a rounding error and nothing more', () => {
  test('in TypeScript', () =>
    expectStatuses('typescript', 'export const f = (value) => value;', [
      ['assert.equal(f(0.1 + 0.2), 0.3);', 'passed'],
      ['assert.strictEqual(0.3, f(0.1 + 0.2), "sum");', 'passed'],
      ['const want = 3 / 10; assert.equal(f(0.1 + 0.2), want);', 'passed'],
      ['assert.deepEqual(f({ a: [0.1 + 0.2, "x"] }), { a: [0.3, "x"] });', 'passed'],
      ['expect(f(0.1 + 0.2 - 0.3)).toBe(0);', 'passed'],
      ['assert.equal(f(0.300001), 0.3);', 'failed'],
      ['assert.equal(f("0.3"), 0.3);', 'failed'],
      ['assert.equal(f(NaN), 0.3);', 'failed'],
      ['assert.equal(f(1e12 + 1), 2e12 / 2);', 'failed'],
      ['assert.deepEqual(f([0.3, 1]), [0.3]);', 'failed'],
      ['const list = [0.5]; assert.strictEqual(f([...list]), list);', 'failed'],
      ['/* rounds to cents */ assert.equal(f(0.1 + 0.2), 0.3);', 'failed'],
    ]));

  describeWithPython('in Python', () =>
    test('too', () =>
      expectStatuses('python', 'def f(value):\n    return value\n', [
        ['assert f(0.1 + 0.2) == 0.3, "sum"  # 0.3', 'passed'],
        ['assert 0.3 == f(0.1 + 0.2)', 'passed'],
        ['want = 3 / 10\n    assert f(0.1 + 0.2) == want', 'passed'],
        ['assert f({"a": [(0.1 + 0.2, "x")]}) == {\n  "a": [(0.3, "x")]}', 'passed'],
        ['assert f(0.1 + 0.2 - 0.3) == 0', 'passed'],
        ['assert f(2 ** 0.5) == math.sqrt(2) or f(0) == 0.5', 'passed'],
        ['assert f(0.300001) == 0.3', 'failed'],
        ['assert f("0.3") == 0.3', 'failed'],
        ['assert f(None) == 0.3', 'failed'],
        ['assert f([0.3]) == (0.3,)', 'failed'],
        ['# rounds to cents\n    assert f(0.1 + 0.2) == 0.3', 'failed'],
      ])),
  );
});

test.each(['typescript', 'python'] as const)('a %s fraction can still be disputed', (language) => {
  const checks = [
    { call: 'f(1)', expected: '[0.3]' },
    { call: 'f(0.5)', expected: '1' },
  ];
  const tests = describeTests(language, examplesAsTests(language, checks));
  expect(tests.flatMap((test) => test.checks)).toEqual(checks);
  expect(tests).toMatchObject(checks.map(() => ({ asserts: true, unbound: [] })));
});

test.each([
  ['const r = f(); assert.ok(r.length); assert.equal(r, wanted);', ['wanted']],
  ['assert.deepEqual(f({ size }), { key: 1 }.key);', ['size']],
  ['const { a: b, ...c } = f() as Shape<T>; assert.ok(b, c, typeof d, undefined, Math.PI);', []],
  ['l: for (var i of f()) { try { break l; } catch (e) { assert.ok(e); } } assert.ok(i);', []],
  ['class A { m(p = 1) { return [p, arguments]; } } assert.ok(f(A, function g() { g(); }));', []],
])('in %j the unbound names are %j', (body, unbound) =>
  expect(describeTests('typescript', script(body))).toMatchObject([{ unbound }]),
);

test.each([
  ['r = f()\n    assert len(r) == 1\n    assert r == wanted', ['wanted']],
  ['assert f(true, key=null).size', ['true', 'null']],
  ['a, (b, *c) = d = f(r"x", 1e5)\n    e: int = 0\n    e += 1\n    assert [a, b, c, d, e]', []],
  ['assert [y for x, y in f(lambda p, q=1: p + q) if (z := x)] == z', []],
  ['with pytest.raises(KeyError) as e, f() as (g, h):\n        assert re.match(e, g, h)', []],
])('in %j the unbound names are %j', (body, unbound) =>
  expect(describeTests('python', python(body))).toMatchObject([{ unbound }]),
);
