import { loadSandboxConfig } from './config';
import type { TestOutline } from './domain/ports/author';
import type { Sandbox } from './domain/ports/sandbox';
import type { Language } from './domain/sparc/language';
import { createLogger } from './logging';
import { describeTests } from './model/reading';
import { createSandbox, DEFAULTS } from './sandbox';

export interface TestRunner {
  sandbox: Sandbox;
  outlineTests(language: Language, tests: string): TestOutline[];
}

/** The sandbox and the test reader that a task uses, with no model, database or Temporal. */
export function createTestRunner(): TestRunner {
  return {
    sandbox: createSandbox(
      { ...DEFAULTS, ...loadSandboxConfig() },
      createLogger({ logLevel: 'error', secrets: [] }),
    ),
    outlineTests: describeTests,
  };
}
