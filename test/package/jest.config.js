const { projects } = require('../../jest.config');

const { transform, transformIgnorePatterns } = projects[0];

module.exports = {
  rootDir: '../..',
  testEnvironment: 'node',
  testMatch: ['<rootDir>/test/package/*.test.ts'],
  testTimeout: 1_800_000,
  maxWorkers: 1,
  transform,
  transformIgnorePatterns,
};
