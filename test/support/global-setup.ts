import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { SEARCH_ATTRIBUTES } from '../../src/domain/operator-view';
import { DEV_SERVER_FLAGS, ensureTemporalCli } from '../../src/temporal/embedded';
import { workflowBundleFor } from './task-bundle';

/** Starts the one real Temporal server that all test files share, each on its own task queue. */
export default async function globalSetup() {
  const cli = await ensureTemporalCli({
    cliPath: process.env.SPARC_TEMPORAL_CLI,
    searchPath: process.env.PATH,
  });
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  // A fault in the workflows is reported by the tests that need them.
  const bundling = workflowBundleFor().catch(() => undefined);
  const environment = await TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: cli.path },
      // Otherwise deleting a workflow takes half a minute.
      extraArgs: [
        ...DEV_SERVER_FLAGS,
        '--dynamic-config-value',
        'history.transferProcessorEnsureCloseBeforeDelete=false',
      ],
      log: { format: 'pretty', level: 'never' },
      startupTimeout: '60 seconds',
      searchAttributes: Object.values(SEARCH_ATTRIBUTES).map((name) => ({ name, type: 'KEYWORD' })),
    },
  });
  (globalThis as any).temporalEnvironment = environment;
  process.env.SPARC_TEST_TEMPORAL_ADDRESS = environment.address;
  process.env.SPARC_TEST_RUNS = mkdtempSync(join(tmpdir(), 'sparc-shared-runs-'));
  await bundling;
}
