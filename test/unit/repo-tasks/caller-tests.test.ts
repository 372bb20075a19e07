import { attachedPath, isAttachedTest, placeOfTest } from '../../../src/domain/repo/caller-tests';
import { FILE_NAMES } from '../../../src/toolchains/list';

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

test("a new toolchain's test is known by its names alone, and goes beside the package's others", () => {
  const perl = { languages: { perl: /\.(?:pm|t)$/ }, projects: ['cpanfile'], tests: /\.t$/ };
  const known = [...FILE_NAMES, perl];
  expect(isAttachedTest(FILE_NAMES, 'free.t')).toBe(false);
  expect(isAttachedTest(known, 'free.t')).toBe(true);
  const paths = ['a/t/a.t', 'b/lib/B.pm', 'b/t/b.t'];
  expect(placeOfTest('free.t', '', { paths, known, directory: 'b' })).toBe('b/t/free.t');
});
