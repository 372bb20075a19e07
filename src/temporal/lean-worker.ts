import { Worker as Thread } from 'node:worker_threads';
import { type CompiledWorkerOptions, type Logger, Worker } from '@temporalio/worker';
import type {
  WorkflowBundleWithSourceMapAndFilename,
  WorkflowCreator,
} from '@temporalio/worker/internal';
import {
  ThreadedVMWorkflowCreator,
  WorkerThreadClient,
} from '@temporalio/worker/lib/workflow/threaded-vm';

const pathOf = (name: string): string =>
  JSON.stringify(require.resolve(`@temporalio/worker/lib/workflow/${name}`));

/** The SDK's own workflow thread. Of its two hooks, only the one that maps errors to sources stays. */
const THREAD = `
  const { globalHandlers } = require(${pathOf('vm-shared')});
  globalHandlers.install();
  const { prepareStackTrace } = Error;
  globalHandlers.uninstall();
  Error.prepareStackTrace = prepareStackTrace;
  Object.assign(globalHandlers, { installed: true, promiseHookInstalled: false });
  require(${pathOf('workflow-worker-thread')});
`;

/**
 * Temporal's worker, without the stack trace that it records for every promise in a workflow. That
 * is much of a workflow's cost, serves only the UI's Call Stack tab, and has no option to turn it off.
 * `TEMPORAL_DEBUG=true` brings it back. This uses the SDK's inner modules, whose version is pinned.
 */
export class LeanWorker extends Worker {
  protected static override async createWorkflowCreator(
    workflowBundle: WorkflowBundleWithSourceMapAndFilename,
    options: CompiledWorkerOptions,
    logger: Logger,
  ): Promise<WorkflowCreator> {
    if (options.debugMode) return super.createWorkflowCreator(workflowBundle, options, logger);
    const thread = new WorkerThreadClient(new Thread(THREAD, { eval: true }), logger);
    await thread.send({
      type: 'init',
      workflowBundle,
      isolateExecutionTimeoutMs: options.isolateExecutionTimeoutMs,
      reuseV8Context: true,
      registeredActivityNames: new Set(options.activities.keys()),
      hasPatchActivationCallback: false,
    });
    return new ThreadedVMWorkflowCreator([thread]);
  }
}
