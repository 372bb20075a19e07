import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { type BundleOptions, bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { PermanentError } from '../domain/errors';

type WebpackHook = NonNullable<BundleOptions['webpackConfigHook']>;

/** Bundles our workflows, together with those that the file or folder `workflowsPath` exports. */
export async function bundleWorkflows(workflowsPath?: string): Promise<string> {
  const ours = require.resolve('../../workflows');
  if (workflowsPath === undefined) return bundle(ours);

  const theirs = resolve(workflowsPath);
  if (!['', '.ts', '.js'].some((extension) => existsSync(theirs + extension))) {
    throw new PermanentError(
      `workflowsPath ${theirs} does not exist. Name the file that exports your skills' workflows.`,
    );
  }
  const folder = await mkdtemp(join(tmpdir(), 'sparc-workflows-'));
  try {
    const entry = join(folder, 'workflows.js');
    const spreads = [theirs, ours].map((path) => `...require(${JSON.stringify(path)})`);
    await writeFile(entry, `module.exports = { ${spreads.join(', ')} };\n`);
    return await bundle(entry);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function bundle(workflowsPath: string): Promise<string> {
  const problems: string[] = [];
  try {
    const { code } = await bundleWorkflowCode({
      workflowsPath,
      payloadConverterPath: require.resolve('../../workflows/task/payload-converter'),
      logger: new DefaultLogger('ERROR', ({ message }) => problems.push(message)),
      webpackConfigHook: withOneTaskLayer,
    });
    return code;
  } catch (error) {
    const reason = [error instanceof Error ? error.message : String(error), ...problems].join('\n');
    throw new PermanentError(`The workflows could not be bundled. ${reason}`, { cause: error });
  }
}

/** A second copy of the SDK would have cancellation scopes of its own. */
const withOneTaskLayer: WebpackHook = (config) => {
  const sdk = dirname(require.resolve('@temporalio/workflow/package.json'));
  return {
    ...config,
    resolve: {
      ...config.resolve,
      modules: [...(config.resolve?.modules ?? []), resolve(sdk, '../..')],
      alias: {
        ...(config.resolve?.alias as Record<string, string | false>),
        '@temporalio/workflow$': require.resolve('@temporalio/workflow'),
        'durable-sparc/workflow$': require.resolve('../../workflows/task'),
      },
    },
  };
};
