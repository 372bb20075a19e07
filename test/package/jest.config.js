const { projects } = require('../../jest.config');

const [unit] = projects;

module.exports = {
  ...unit,
  displayName: 'package',
  rootDir: '../..',
  testMatch: ['<rootDir>/test/package/*.test.ts'],
  testTimeout: 1_800_000,
  maxWorkers: 2,
};
