const swc = {
  jsc: {
    target: 'es2022',
    parser: { syntax: 'typescript', decorators: true },
    transform: { legacyDecorator: true, useDefineForClassFields: false },
  },
  module: { type: 'commonjs' },
};

const shared = {
  testEnvironment: '<rootDir>/test/support/jest-environment.js',
  testEnvironmentOptions: { globalsCleanup: 'off' },
  runtime: '<rootDir>/test/support/jest-runtime.js',
  transform: { '\\.(ts|js)$': ['@swc/jest', swc] },
  // These ship only ES modules.
  transformIgnorePatterns: [
    '/node_modules/(?!jose/|@secretlint/)',
    '<rootDir>/dist/',
    '/jest-environment\\.js$',
  ],
  modulePathIgnorePatterns: ['<rootDir>/examples/.*/package.json'],
};

module.exports = {
  // Tests wait on conditions, and five may share a busy processor.
  testTimeout: 180_000,
  maxWorkers: 2,
  workerIdleMemoryLimit: '1500MB',
  // Applies to `npm run test:router`, the one command that collects coverage.
  coverageThreshold: { global: { lines: 97, branches: 97 } },
  projects: [
    { ...shared, displayName: 'unit', testMatch: ['<rootDir>/test/unit/**/*.test.ts'] },
    {
      ...shared,
      displayName: 'system',
      testMatch: ['<rootDir>/test/{workflow,contract,replay}/**/*.test.ts'],
      globalSetup: '<rootDir>/test/support/global-setup.ts',
      globalTeardown: '<rootDir>/test/support/global-teardown.ts',
    },
  ],
};
