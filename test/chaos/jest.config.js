const { projects } = require('../../jest.config');

const { transform, transformIgnorePatterns, modulePathIgnorePatterns } = projects[0];

module.exports = {
  rootDir: '../..',
  testEnvironment: 'node',
  testMatch: ['<rootDir>/test/chaos/**/*.test.ts'],
  testTimeout: 300_000,
  // The files mostly wait for restarts and timers.
  maxWorkers: 2,
  transform,
  transformIgnorePatterns,
  modulePathIgnorePatterns,
};
