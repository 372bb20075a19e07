const { projects } = require('../../jest.config');

const [unit] = projects;

module.exports = {
  ...unit,
  displayName: 'production',
  rootDir: '../..',
  testMatch: ['<rootDir>/test/production/**/*.test.ts'],
  testTimeout: 120_000,
  maxWorkers: 1,
};
