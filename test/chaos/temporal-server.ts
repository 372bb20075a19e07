import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DEV_SERVER_FLAGS, ensureTemporalCli } from '../../src/temporal/embedded';
import { installRuntime } from '../../src/temporal/runtime';
import { silent } from '../unit/store/fixtures';

/** A real server for one test file, which is never killed. */
export async function startTemporal(...dynamicConfig: string[]) {
  const { SPARC_TEMPORAL_CLI: cliPath, PATH: searchPath } = process.env;
  const { path } = await ensureTemporalCli({ cliPath, searchPath });
  const settings = dynamicConfig.flatMap((value) => ['--dynamic-config-value', value]);
  installRuntime(silent);
  return TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path },
      extraArgs: [...DEV_SERVER_FLAGS, ...settings],
      log: { format: 'pretty', level: 'never' },
      startupTimeout: '60 seconds',
    },
  });
}
