import { loadSandboxConfig } from '../config';
import type { SourceReader } from '../domain/ports/author';
import type { Sandbox } from '../domain/ports/sandbox';
import { describeTests, loadReaders, removeTests } from '../model/reading';
import { createSandbox, DEFAULTS } from '../sandbox';
import { createLogger } from './logging';

export interface TestRunner extends Pick<SourceReader, 'outlineTests' | 'removeTests'> {
  sandbox: Sandbox;
  /** To be awaited before any test is read. */
  loadReaders: () => Promise<void>;
}

/** The sandbox and the test reader that a task uses, with no model, database or Temporal. */
export function createTestRunner(): TestRunner {
  return {
    sandbox: createSandbox(
      { ...DEFAULTS, ...loadSandboxConfig() },
      createLogger({ logLevel: 'error', secrets: [] }),
    ),
    loadReaders,
    outlineTests: describeTests,
    removeTests,
  };
}
