import { attachedPath, isAttachedTest, placeOfTest } from '../../../src/domain/repo/caller-tests';
import { surveyOf } from '../../../src/domain/repo/survey';
import { FILE_NAMES } from '../../../src/toolchains/list';
import { repoOf } from '../../../src/workspace';

test.each([
  ['./a/tests/test_x.py', 'a/tests/test_x.py'],
  ['a\\tests\\test_x.py', 'a/tests/test_x.py'],
  ['/home/me/test_x.py', 'test_x.py'],
  ['C:\\me\\test_x.py', 'test_x.py'],
  ['file:///me/test_x.py', 'test_x.py'],
  ['a/../../test_x.py', 'test_x.py'],
  ['.git/hooks/test_x.py', 'test_x.py'],
])('the name %s cannot lead out of the repository', (sent, path) => {
  expect(attachedPath(sent)).toBe(path);
});

test('tests of every toolchain are told from files that are only to be read', () => {
  const tests = ['a.spec.tsx', 'a_test.go', 'ATest.java', 'a_test.rs', 'tests/a.rs', 'test/app.js'];
  const others = ['Testimony.java', 'Contest.java', 'a.rs', 'src/a.go', 'spec/api.yaml'];
  expect([...tests, ...others].filter((it) => isAttachedTest(FILE_NAMES, it))).toEqual(tests);
});

test.each([
  ['b/tests/test_util.py', '', 'b/tests/test_util.py'],
  ['test_only.py', '', 'a/tests/test_only.py'],
  ['test_util.py', '', 'near/tests/test_util.py'],
  ['cart_test.go', '', 'shop/cart_test.go'],
  ['CartTest.java', '// Mine\npackage com.shop;', 'core/src/test/java/com/shop/CartTest.java'],
  ['cart_test.rs', '', 'near/tests/cart_test.rs'],
])('%s goes where its runner finds it', (name, text, place) => {
  const paths = [
    ...['a/tests/test_only.py', 'a/tests/test_util.py', 'b/tests/test_util.py'],
    ...['shop/cart.go', 'core/src/main/java/com/shop/Cart.java'],
  ];
  expect(
    placeOfTest(name, text, { paths, known: FILE_NAMES, neighbour: 'near/tests/test_z.py' }),
  ).toBe(place);
});

const zork = { languages: { zork: /\.zkt?$/ }, projects: ['Zorkfile'], tests: /\.zkt$/ };
const known = [...FILE_NAMES, zork];

test("a new toolchain's test is known by its names alone, and goes beside the package's others", () => {
  expect(isAttachedTest(FILE_NAMES, 'free.zkt')).toBe(false);
  expect(isAttachedTest(known, 'free.zkt')).toBe(true);
  const paths = ['a/t/a.zkt', 'b/lib/B.zk', 'b/t/b.zkt'];
  expect(placeOfTest('free.zkt', '', { paths, known, directory: 'b' })).toBe('b/t/free.zkt');
});

test("a new toolchain's tests do not rank as source, nor does Java source named like a test get lost", async () => {
  const sources = ['lib/ship.zk', 'src/main/java/ShipTest.java'];
  const repo = await repoOf(
    Object.fromEntries([...sources, 't/ship.zkt'].map((it) => [it, 'ship'])),
  );
  const survey = await surveyOf(repo, 'Mend ship', [], '', known);
  expect(survey.sources.toSorted()).toEqual(sources);
  expect(survey.neighbour).toBe('t/ship.zkt');
});
