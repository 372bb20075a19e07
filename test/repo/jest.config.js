const { projects } = require('../../jest.config');

const [, system] = projects;

module.exports = {
  ...system,
  displayName: 'repo',
  rootDir: '../..',
  testMatch: ['<rootDir>/test/repo/**/*.test.ts'],
  testTimeout: 180_000,
  maxWorkers: 2,
  workerIdleMemoryLimit: '1500MB',
};
