const { projects } = require('../../jest.config');

const { transform, transformIgnorePatterns, modulePathIgnorePatterns } = projects[0];

module.exports = {
  rootDir: '../..',
  testEnvironment: 'node',
  testMatch: ['<rootDir>/test/production/**/*.test.ts'],
  testTimeout: 120_000,
  maxWorkers: 1,
  transform,
  transformIgnorePatterns,
  modulePathIgnorePatterns,
};
