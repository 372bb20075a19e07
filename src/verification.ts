import { loadSandboxConfig } from './config';
import type { Sandbox } from './domain/ports/sandbox';
import type { Language } from './domain/sparc/language';
import { createLogger } from './logging';
import { describeTests } from './model/reading';
import { createSandbox, DEFAULTS } from './sandbox';

export interface TestRunner {
  sandbox: Sandbox;
  /** The tests whose source holds an assertion. */
  assertingTests(language: Language, tests: string): string[];
}

/** The sandbox and the test reader that a task uses, with no model, database or Temporal. */
export function createTestRunner(): TestRunner {
  return {
    sandbox: createSandbox(
      { ...DEFAULTS, ...loadSandboxConfig() },
      createLogger({ logLevel: 'error', secrets: [] }),
    ),
    assertingTests: (language, tests) =>
      describeTests(language, tests).flatMap(({ name, asserts }) => (asserts ? [name] : [])),
  };
}
