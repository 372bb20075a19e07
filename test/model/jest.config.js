const { projects } = require('../../jest.config');

const [unit] = projects;

module.exports = {
  ...unit,
  displayName: 'model',
  rootDir: '../..',
  testMatch: ['<rootDir>/test/model/**/*.test.ts'],
  testTimeout: 120_000,
  maxWorkers: 1,
};
