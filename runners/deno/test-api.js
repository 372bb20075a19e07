import process from 'node:process';

const HOOKS = ['before', 'after', 'beforeEach', 'afterEach'];
const { mock } = process.getBuiltinModule('node:test');

/** The name, the options and the function are each optional. */
function readArguments(values, preset) {
  const body = values.find((value) => typeof value === 'function');
  const options = { ...values.find((value) => typeof value === 'object'), ...preset };
  const name = values.find((value) => typeof value === 'string') || body?.name || '<anonymous>';
  const { only, timeout, plan } = options;
  return { name, body, only, timeout, plan, skip: Boolean(options.skip || options.todo) };
}

function hookAdders(nodeOf) {
  const adder = (kind) => (hook) => void nodeOf().hooks[kind].push(hook);
  return Object.fromEntries(HOOKS.map((kind) => [kind, adder(kind)]));
}

/** What the tests get for `node:test`: its way to declare tests, and Deno's own `mock`. */
export function createTestApi(execution, assert) {
  function declarer(parentOf, isSuite) {
    const declare =
      (preset) =>
      (...values) =>
        execution.add(parentOf(), { ...readArguments(values, preset), isSuite }, contextFor);
    const variants = ['only', 'skip', 'todo'].map((name) => [name, declare({ [name]: true })]);
    return Object.assign(declare({}), Object.fromEntries(variants));
  }

  function contextFor(node) {
    const skip = () => void (node.skip = true);
    let mocked = false;
    return {
      name: node.name,
      fullName: node.fullName,
      signal: new AbortController().signal,
      assert,
      test: declarer(() => node, false),
      ...hookAdders(() => node),
      skip,
      todo: skip,
      plan: (count) => void (node.plan = count),
      diagnostic() {},
      runOnly() {},
      get mock() {
        if (!mocked) node.hooks.after.push(() => (mock.restoreAll(), mock.timers.reset()));
        mocked = true;
        return mock;
      },
    };
  }

  const current = () => execution.current;
  const test = declarer(current, false);
  const suite = declarer(current, true);
  return Object.assign(test, { test, it: test, suite, describe: suite, mock }, hookAdders(current));
}
