const { projects } = require('../../jest.config');

const [unit] = projects;

module.exports = {
  ...unit,
  displayName: 'browser',
  rootDir: '../..',
  testMatch: ['<rootDir>/test/browser/**/*.test.ts'],
  testTimeout: 120_000,
  maxWorkers: 1,
};
