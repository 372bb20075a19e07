const { apply } = Reflect;

/** A copy of node:assert that tells `execution` of each assertion. */
export function countingAssert(real, execution) {
  const count = (assertion) =>
    function counted(...values) {
      const result = execution.evaluate(() => apply(assertion, undefined, values));
      return result === undefined ? undefined : execution.expect(result);
    };
  const copy = (source) => {
    const assert = count(source);
    for (const [name, member] of Object.entries(source)) {
      assert[name] = /^[a-z]/.test(name) ? count(member) : member;
    }
    return assert;
  };
  const assert = copy(real);
  assert.strict = copy(real.strict);
  assert.strict.strict = assert.strict;
  return assert;
}
