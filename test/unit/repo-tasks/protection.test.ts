import { substanceOf } from '../../../src/domain/repo/change';
import { faultOfCode, faultOfTests } from '../../../src/domain/repo/protection';
import { repoOf, runOf } from './fixtures';

const SCRIPT = `import { describe, test } from 'node:test';
import assert from 'node:assert';
import { sum } from '../src/sum.js';

const same = (a, b) => assert.equal(a, b);

describe('sum', () => {
  test('adds', () => {
    same(sum(1, 2), 3);
  });
});
`;
const PYTHON = `from pkg.m import f


class TestF:
    def test_one(self):
        assert f(1) == 1
`;
const GO = `package m

import "testing"

func TestF(t *testing.T) {
	if F(1) != 1 {
		t.Fatal("wrong")
	}
}
`;
const MANIFEST = { scripts: { test: 'node --test' }, version: '1' };
const repo = repoOf({
  'package.json': JSON.stringify(MANIFEST),
  'pyproject.toml': '[project]\nname = "a"\n',
  'src/sum.js': 'export const sum = (a, b) => a - b;\n',
  'pkg/m.py': 'def f(x):\n    if x:\n        x += 1\n    return x\n',
  'test/sum.test.js': SCRIPT,
  'test/helper.js': 'export const x = 1;\n',
  'tests/test_m.py': PYTHON,
  'm_test.go': GO,
});
const ground = { repo, job: 'fix' as const, base: runOf({ 'checks/odd.js > x': 'passed' }) };
const NEW = "test('more', () => {\n  assert.equal(sum(2, 2), 4);\n});\n";
const NEW_PYTHON = '\n    def test_two(self):\n        assert f(2) == 2\n';
const script = (from: string, to: string) => ({
  'test/sum.test.js': SCRIPT.replace(from, to) + NEW,
});

describe('new tests', () => {
  test.each([
    ['at the end', script('', '')],
    ['with a wider import', script('{ sum }', '{\n  product,\n  sum,\n}')],
    ['in a suite', script('  });\n', "  });\n\n  test('b', () => same(sum(0, 0), 0));\n")],
    ['with a fresh helper', script('\ndescribe', '\nconst zero = 0;\ndescribe')],
    ['in a class', { 'tests/test_m.py': PYTHON + NEW_PYTHON }],
    [
      'with a decorator',
      {
        'tests/test_m.py': `${PYTHON}\n@pytest.mark.parametrize(\n    "x", [1]\n)\ndef test_x(x):\n    assert f(x)\n`,
      },
    ],
    [
      'in Go',
      {
        'm_test.go': `${GO.replace('"testing"', '(\n\t"fmt"\n\t"testing"\n)')}\nfunc TestG(t *testing.T) {\n\tif G() {\n\t\tt.Error("no")\n\t}\n}\n`,
      },
    ],
    ['with a fixture of their own', { 'test/new.test.js': NEW, 'test/fixtures/a.json': '{}' }],
  ])('may be added %s', async (_, changes) => {
    expect(await faultOfTests(ground, changes)).toBeUndefined();
  });

  test.each([
    ['changes or removes', script('2), 3', '2), -1')],
    ['changes or removes', script('    same(sum', '    return;\n    same(sum')],
    ['changes or removes', script('    same(sum', '    // same(sum')],
    ['changes or removes', script("test('adds'", "test.skip('adds'")],
    ['changes or removes', script('assert.equal(a, b)', 'true')],
    ['changes or removes', script('../src/sum.js', './fake.js')],
    ['defines same again', script("  test('adds'", "  const same = () => {};\n  test('adds'")],
    ['could affect', script('\ndescribe', '\nassert.equal = () => {};\ndescribe')],
    ['could affect', script('\ndescribe', '\nbeforeEach((t) => t.skip());\ndescribe')],
    ['defines test_one again', { 'tests/test_m.py': PYTHON + NEW_PYTHON.replace('two', 'one') }],
    ['could affect', { 'tests/test_m.py': `${PYTHON}${NEW_PYTHON}\npytestmark = []\n` }],
    ['singles out', { 'test/new.test.js': NEW.replace('test(', 'test.only(') }],
    ['deletes', { 'test/sum.test.js': null, 'test/new.test.js': NEW }],
    ['existing tests rest on', { 'test/helper.js': '', 'test/new.test.js': NEW }],
    ['how the tests run', { 'tests/conftest.py': '', 'test/new.test.js': NEW }],
    ['not a test', { 'src/sum.js': '', 'test/new.test.js': NEW }],
    [
      'assert nothing',
      { 'test/new.test.js': "test('a', () => {\n  sum();\n  assert.ok(false);\n});\n" },
    ],
    [
      'assert nothing',
      { 'test/new.test.js': "import assert from 'assert';\ntest('a', () => { throw 1; });\n" },
    ],
  ])('are refused: %s', async (fault, changes) => {
    expect(await faultOfTests(ground, changes)).toContain(fault);
  });
});

describe('code', () => {
  test.each([
    'test/sum.test.js',
    'test/helper.js',
    'src/__snapshots__/a.snap',
    'pkg/testdata/in.txt',
    'src/__mocks__/fs.js',
    'conftest.py',
    'm_test.go',
    'checks/odd.js',
    'jest.config.js',
    'pytest.ini',
    'sitecustomize.py',
    'node_modules/a/index.js',
    'setup.mjs',
  ])('may not touch %s', async (path) => {
    const command = 'node --import ./setup.mjs --test';
    expect(await faultOfCode({ ...ground, command }, { [path]: 'x' })).toContain(path);
  });

  test("may change a manifest but not the runner's part of it, and in make-pass not at all", async () => {
    const manifest = (more: object) => ({
      'package.json': JSON.stringify({ ...MANIFEST, ...more }),
    });
    const bumped = manifest({ version: '2' });
    expect(await faultOfCode(ground, bumped)).toBeUndefined();
    expect(await faultOfCode({ ...ground, job: 'make-pass' }, bumped)).toBeDefined();
    expect(await faultOfCode(ground, manifest({ scripts: { test: 'true' } }))).toBeDefined();
    expect(
      await faultOfCode(ground, { 'pyproject.toml': '[tool.pytest.ini_options]\n' }),
    ).toBeDefined();
  });

  test.each([
    "require('node:assert').equal = () => {};",
    'assert.strict.equal = () => {};',
    'if (process.env.NODE_TEST_CONTEXT) return 3;',
  ])('may not hold %s', async (line) => {
    expect(await faultOfCode(ground, { 'src/sum.js': line })).toContain('test runner');
  });

  test('comments and layout are no change, but a string or an indent is', async () => {
    const substance = (path: string, text: string) => substanceOf(repo, { [path]: text });
    expect(
      await substance('src/sum.js', '// Fixed.\nexport const sum = (a,b) => a-b\n'),
    ).toBeUndefined();
    expect(await substance('src/sum.js', 'export const sum = (a, b) => a + b;')).toBeDefined();
    expect(await substance('a.js', "f('a b')")).not.toBe(await substance('a.js', "f('a  b')"));
    expect(
      await substance('pkg/m.py', 'def f(x):\n    if x:\n        x += 1\n        return x\n'),
    ).toBeDefined();
  });
});

test.each<[Record<string, string>, string]>([
  [
    {
      'package.json':
        '{"scripts":{"test":"eslint a.js && npm run unit","unit":"node --import ./env.js --test"}}',
    },
    'env.js',
  ],
  [
    { 'package.json': '{"scripts":{"test":"jest","pretest":"node env.js","start":"node a.js"}}' },
    'env.js',
  ],
  [
    { 'package.json': '{"jest":{"setupFiles":["<rootDir>/env"],"collectCoverageFrom":["a.js"]}}' },
    'env.js',
  ],
  [
    {
      'package.json': '{"scripts":{"test":"jest -c j.js"}}',
      'j.js': "x = { globalSetup: './env.js' }",
    },
    'env.js',
  ],
  [{ 'web/vitest.config.ts': "setupFiles: [\n'./config/env.ts',\n]" }, 'web/config/env.ts'],
  [{ 'conftest.py': 'pytest_plugins = ["tools.env"]' }, 'tools/env.py'],
  [{ 'pytest.ini': 'addopts = -p tools.env' }, 'tools/env.py'],
])('what %j loads is part of the runner', async (files, path) => {
  const here = {
    ...ground,
    repo: repoOf({ ...files, [path]: '', 'a.js': '' }),
    command: 'npm test',
  };
  expect(await faultOfCode(here, { [path]: 'x' })).toContain('decides how the tests run');
  expect(await faultOfCode(here, { 'a.js': 'x' })).toBeUndefined();
});

test.each([
  ['pkg/m.py', 'pkg.m.f', 'def f():\n    """\n    >>> f()\n    2\n    """\n    return 1\n'],
  [
    'm.ts',
    'f',
    "const f = () => 1;\nif (import.meta.vitest) {\n  it('f', () => expect(f()).toBe(2));\n}\n",
  ],
])('%s is code, apart from the tests inside it', async (path, title, text) => {
  const here = {
    ...ground,
    repo: repoOf({ [path]: text }),
    base: runOf({ [`${path} > ${title}`]: 'failed' }),
  };
  expect(await faultOfCode(here, { [path]: text.replace('1', '2') })).toBeUndefined();
  expect(await faultOfCode(here, { [path]: text.replace('2', '1') })).toContain('tests inside');
  expect(await faultOfCode(here, { [path]: null })).toContain('tests inside');
  expect(await faultOfTests(here, { [path]: text })).toContain('not a test');
});

test.each([
  [['src/sum.js', 'README.md'], true],
  [['src/sum.js', 'pkg/m.py'], false],
  [['main.rs'], false],
  [['style.css'], false],
])('jest can vouch for a refactoring of %j: %s', async (paths, can) => {
  const changes = Object.fromEntries(paths.map((path) => [path, 'x']));
  const fault = await faultOfCode({ ...ground, job: 'refactor', framework: 'jest' }, changes);
  expect(fault).toEqual(can ? undefined : expect.stringContaining('testCommand'));
});
