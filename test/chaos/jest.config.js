const { projects } = require('../../jest.config');

const [unit] = projects;

module.exports = {
  ...unit,
  displayName: 'chaos',
  rootDir: '../..',
  testMatch: ['<rootDir>/test/chaos/**/*.test.ts'],
  testTimeout: 300_000,
  // The files mostly wait for restarts and timers.
  maxWorkers: 2,
};
