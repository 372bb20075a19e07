import {
  BREAK_NOTHING,
  faultsOf,
  goalOfTargets,
  provenBy,
  targetsOf,
} from '../../../src/domain/repo/gates';
import { jobOfRequest } from '../../../src/domain/repo/job';
import { isRed, judgeNewTests } from '../../../src/domain/repo/red';
import { gainsOn } from '../../../src/domain/repo/standing';
import { stubsFor } from '../../../src/domain/repo/stubs';
import { broken, repoOf, runOf } from './fixtures';

const OLD = { old: 'passed', flaky: 'failed', later: 'skipped' } as const;
const base = runOf(OLD);
const script = { 'a.test.js': 'test()' };
const go = { 'a_test.go': 'func TestA' };

describe('red', () => {
  test('counts the new tests that fail, and never one that failed before', () => {
    const run = runOf({ ...OLD, fails: 'failed', holds: 'passed' });
    expect(judgeNewTests(base, run, script)).toEqual({
      goal: { tests: ['fails', 'holds'], counted: ['fails'], files: [], open: false },
    });
    expect(isRed(judgeNewTests(base, runOf({ ...OLD, holds: 'passed' }), script).goal)).toBe(false);
  });

  test.each([
    ['does not load', runOf(OLD, broken('a.test.js', 'SyntaxError: Unexpected token')), script],
    ['does not load', runOf(OLD, broken('a_test.go', './a_test.go:3:1: syntax error')), go],
    [
      'does not load',
      runOf(
        OLD,
        broken('a_test.go', 'a_test.go:3:1: undefined: F\na_test.go:4:1: declared and not used: x'),
      ),
      go,
    ],
    ['no longer runs', runOf({ flaky: 'failed', fails: 'failed' }), script],
    ['now fails', runOf({ ...OLD, old: 'failed', fails: 'failed' }), script],
    ['is skipped', runOf({ ...OLD, fails: 'failed', other: 'skipped' }), script],
    ['no new test', base, script],
    ['did not run', runOf({}, { outcome: 'no-report' }), script],
    ['did not run', runOf({}, { outcome: 'time-limit', durationMs: 150 }), script],
  ])('refuses with "%s"', (problem, run, tests) => {
    expect(judgeNewTests(base, run, tests).problem).toContain(problem);
  });

  test('a panic in Go may hide old tests in red, but not in green', () => {
    const run = runOf({});
    run.cases.push({ name: 'new', status: 'failed', message: 'panic: index out of range' });
    const { goal, problem } = judgeNewTests(base, run, go);
    expect([goal.counted, problem]).toEqual([['new'], undefined]);
    expect(faultsOf(base, goal, runOf({ new: 'passed' }))).toHaveLength(2);
  });

  test('a name that the tests forgot to import is not red, but one that the code lacks is', () => {
    const run = runOf(OLD);
    run.cases.push({
      name: 'new',
      status: 'failed',
      message: 'ReferenceError: sum is not defined',
    });
    const judge = (source: string) => judgeNewTests(base, run, { 'a.test.js': source }).problem;
    expect(judge('assert.equal(sum(1), 1)')).toContain('sum without importing');
    expect(judge('assert.equal(total(1), 1)')).toBeUndefined();
  });

  test.each([
    ['a new Go name', runOf({}, broken('a_test.go', './a_test.go:3:9: undefined: Clamp')), go],
    ['an endless loop', runOf({}, { outcome: 'time-limit', durationMs: 9000 }), script],
  ])('%s is red with a gap, and green then needs a new test to pass', (_, run, tests) => {
    const { goal, gap, problem } = judgeNewTests(base, run, tests);
    expect([isRed(goal), problem, typeof gap]).toEqual([true, undefined, 'string']);
    expect(faultsOf(base, goal, base)).toHaveLength(1);
    expect(faultsOf(base, goal, runOf({ ...OLD, a: 'passed', b: 'failed' }))).toHaveLength(1);
    const green = runOf({ ...OLD, a: 'passed' });
    expect([faultsOf(base, goal, green), provenBy(base, goal, green)]).toEqual([[], ['a']]);
  });
});

describe('stand-ins', () => {
  const repo = repoOf({
    'src/a.js': '// b is to come\nexport function a() {}\n',
    'src/all.js': "export * from './a.js';\n",
    'pkg/m.py': 'def a():\n    pass\n',
  });
  const stubs = (path: string, source: string, errors = '') =>
    stubsFor(repo, { [path]: source }, errors);

  test('are made only for what is missing', async () => {
    expect(await stubs('test/a.test.js', "import { a } from '../src/a.js';")).toEqual({});
    expect(await stubs('test/a.test.js', "import x from 'left-pad';")).toEqual({});
    expect(await stubs('test/a.test.js', "import { x } from '../../out.js';")).toEqual({});
    expect(await stubs('test/a.test.js', "import { a, b as c } from '../src/a.js';")).toEqual({
      'src/a.js': '// b is to come\nexport function a() {}\n\nexport function b() {}\n',
    });
    expect(await stubs('test/a.test.js', "const { n } = require('../src/new');")).toEqual({
      'src/new.js': '\nmodule.exports.n = function () {};\n',
    });
  });

  test('never hide a name that a module passes on', async () => {
    const made = await stubs(
      'test/a.test.js',
      "import { a, b } from '../src/all.js';",
      "named 'b'",
    );
    expect(made['src/all.js']).toBe("export * from './a.js';\n\nexport function b() {}\n");
  });

  test("never hide Python's own modules", async () => {
    const source = 'import json\nfrom pkg.new import f\nfrom pkg.m import a\n';
    const made = await stubs('tests/test_a.py', source, "No module named 'pkg.new'");
    expect(Object.keys(made)).toEqual(['pkg/new.py']);
  });
});

describe('green', () => {
  const goal = { tests: ['new'], counted: ['new'], files: [], open: false };
  const GREEN = { ...OLD, new: 'passed' } as const;

  test('lets what failed on the base go on failing, or pass', () => {
    expect(faultsOf(base, goal, runOf(GREEN))).toEqual([]);
    expect(faultsOf(base, goal, runOf({ ...GREEN, flaky: 'passed' }))).toEqual([]);
  });

  test.each([
    ['new fails', runOf({ ...GREEN, new: 'failed' })],
    ['new is skipped', runOf({ ...GREEN, new: 'skipped' })],
    ['new did not run', base],
    ['old passed on the base and now fails', runOf({ ...GREEN, old: 'failed' })],
    ['old is now skipped', runOf({ ...GREEN, old: 'skipped' })],
    ['flaky is now skipped', runOf({ ...GREEN, flaky: 'skipped' })],
    ['old no longer runs', runOf({ flaky: 'failed', new: 'passed' })],
    ['b.test.js does not load', runOf(GREEN, broken('b.test.js', 'exited early'))],
    ['the test run ended in time-limit', runOf(GREEN, { outcome: 'time-limit' })],
  ])('is refused when %s', (fault, run) => {
    expect(faultsOf(base, goal, run).map(({ name, what }) => `${name} ${what}`)).toEqual([fault]);
  });

  test('a repair gains only if it fixes something and breaks nothing', () => {
    const faults = (...names: string[]) => names.map((name) => ({ name, what: 'fails' }));
    const fatal = faultsOf(base, BREAK_NOTHING, runOf({}, { outcome: 'no-report' }));
    expect(gainsOn(faults('a', 'b'), faults('a'))).toBe(true);
    expect(gainsOn(faults('a', 'b'), faults('a', 'b'))).toBe(false);
    expect(gainsOn(faults('a', 'b'), faults('c'))).toBe(false);
    expect(gainsOn(faults('a', 'b'), fatal)).toBe(false);
    expect(gainsOn(fatal, faults('a', 'b'))).toBe(true);
  });
});

describe('the targets of make-pass', () => {
  const names = ['a.test.js > keeps the row', 'a.test.js > works', 'b.test.js > other'];
  const failing = runOf(Object.fromEntries(names.map((name) => [name, 'failed'])));

  test.each([
    ['Make "keeps the row" in a.test.js pass', [0]],
    ['Make a.test.js pass', [0, 1]],
    ['Make "works" pass', [1]],
    ['Make the tests pass, so that it works', [0, 1, 2]],
  ])('%s', (request, positions) => {
    expect(targetsOf(failing, request).tests).toEqual(positions.map((at) => names[at]));
  });

  test('must really fail', () => {
    expect(goalOfTargets(base, { tests: ['old'], files: ['x.test.js'] })).toBeUndefined();
  });

  test('a file that does not load has to load, and pass', () => {
    const before = runOf({}, broken('a.test.js', 'no such module'));
    const goal = goalOfTargets(before, targetsOf(before, 'Fix CI'))!;
    expect(faultsOf(before, goal, before)).toHaveLength(1);
    expect(faultsOf(before, goal, runOf({ 'a.test.js > x': 'failed' }))).toHaveLength(1);
    expect(faultsOf(before, goal, runOf({ 'a.test.js > x': 'passed' }))).toEqual([]);
  });
});

test.each([
  ['Pagination drops the last row', 'fix'],
  ['Fix the parser, and make sure that the tests still pass', 'fix'],
  ['Add a test for the empty list and fix it', 'fix'],
  ['Add test mode to the server', 'fix'],
  ['Make login pass the token on', 'fix'],
  ['Make this failing test pass', 'make-pass'],
  ['Make test_rounds_up pass.', 'make-pass'],
  ['Make test/pages.test.js pass', 'make-pass'],
  ['  PLEASE fix the failing tests', 'make-pass'],
  ['Refactor the parser. Make sure the tests pass.', 'refactor'],
  ['Split pages.js in two without changing behaviour', 'refactor'],
  ['Write unit tests for paginate', 'tests'],
  ['Clean up temp files when an upload fails', 'fix'],
  ['Clean up temp files in the upload module', 'fix'],
  ['Deduplicate the rows that search() returns', 'fix'],
  ['Simplify fractions in add(): 2/4 should be 1/2', 'fix'],
  ['Inline images under 4 KB', 'fix'],
  ['Add a --limit option without changing the behaviour of existing callers', 'fix'],
  ['Move uploaded files to the archive', 'fix'],
  ['Extract the country code from a number', 'fix'],
  ['Refactor parse to support comments', 'fix'],
  ['Make slugify handle accents and keep the tests passing', 'fix'],
  ['Make X do Y; all tests must pass', 'fix'],
  ['Add a regression test for the off-by-one. Fix it.', 'fix'],
  ['Write a test for the overflow, then correct it', 'fix'],
  ['Login fails for long names', 'fix'],
  ['Extract the paging maths into a helper', 'refactor'],
  ['Split utils.js into two modules', 'refactor'],
  ['Move slugify to src/text.js', 'refactor'],
  ['Simplify the paginate function. All tests must pass.', 'refactor'],
  ['Fix test_last_page', 'make-pass'],
  ['The test X fails, fix it', 'make-pass'],
  ['tests/test_a.py is failing', 'make-pass'],
  ['Make the test "keeps rows and pages" pass', 'make-pass'],
  ['Write tests for paginate. Correct results are in the README.', 'tests'],
])('"%s" is the job %s', (request, job) => expect(jobOfRequest(request)).toBe(job));
