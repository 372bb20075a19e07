const { createRequire } = require('node:module');
const { default: Runtime } = require('jest-runtime');

/** Slow to load, and with no state for one test file to leave to the next. The last two go with the protos. */
const LOADED_ONCE = /^(typescript|@temporalio\/proto|protobufjs|long)(\/|$)/;

/** Jest loads every module anew for each test file. This leaves the largest to Node's own cache. */
module.exports = class extends Runtime {
  requireModuleOrMock(from, name) {
    if (LOADED_ONCE.test(name)) return createRequire(from)(name);
    return super.requireModuleOrMock(from, name);
  }

  /** Jest would refuse the product's lazy imports from when one concurrent test ends until the next starts. */
  leaveTestCode() {}
};
