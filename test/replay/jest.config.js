// Runs the recorder. The tests of this folder belong to `npm test`.
module.exports = {
  ...require('../chaos/jest.config'),
  testMatch: ['<rootDir>/test/replay/record.ts'],
};
