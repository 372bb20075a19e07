import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { NativeConnection, Worker, type WorkflowBundleOption } from '@temporalio/worker';
import { PermanentError, UnavailableError } from '../domain/errors';
import { reasonOf } from './connection';
import { installRuntime } from './runtime';
import type { RunningWorker, WorkerOptions } from './start-worker';
import { bundleWorkflows } from './workflow-bundle';

// How long an activity that ignores its cancellation can hold up a stop.
const FORCE_AFTER_DRAIN_MS = 5_000;

export async function runWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { settings, logger, drainMs = 5_000 } = options;
  const { address, apiKey, tls, namespace, taskQueue } = settings;
  installRuntime(logger);

  const workflowBundle = await bundleFor(options);
  const metadata = { 'temporal-namespace': namespace };
  const connection = await NativeConnection.connect({ address, apiKey, tls, metadata }).catch(
    (error: unknown) => {
      const message = `The worker cannot reach Temporal at ${address}. Start Temporal, or check the TEMPORAL_ settings.`;
      throw new UnavailableError('temporal', message, { cause: error });
    },
  );
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    identity: `${process.pid}@${hostname()}/${randomUUID().slice(0, 8)}`,
    workflowBundle,
    activities: options.activities,
    maxConcurrentActivityTaskExecutions: options.maxConcurrentActivities,
    maxCachedWorkflows: options.maxCachedWorkflows ?? 500,
    // A dead worker's workflows move on after this long.
    stickyQueueScheduleToStartTimeout: '1 second',
    // A cancel reaches an activity only with a heartbeat.
    maxHeartbeatThrottleInterval: '250ms',
    shutdownGraceTime: drainMs,
    shutdownForceTime: drainMs + FORCE_AFTER_DRAIN_MS,
  }).catch(async (error: unknown) => {
    await connection.close();
    throw error;
  });

  let isStopping = false;
  const finished = worker
    .run()
    .finally(() => connection.close())
    .catch((error: unknown) => {
      const reason = reasonOf(error);
      if (isStopping) return logger.warn('The worker stopped before it had drained', { reason });
      logger.error('The worker failed', { reason });
      options.onFailure?.(error);
    });

  return {
    health: () =>
      worker.getState() === 'RUNNING'
        ? { ok: true, detail: `Polling the task queue ${taskQueue}.` }
        : { ok: false, detail: 'The worker has stopped. See the log, and restart the server.' },
    stop() {
      isStopping = true;
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return finished;
    },
  };
}

async function bundleFor({
  bundlePath,
  workflowsPath,
}: WorkerOptions): Promise<WorkflowBundleOption> {
  if (bundlePath !== undefined) return { codePath: bundlePath };
  if (workflowsPath !== undefined) {
    return { code: await bundleWorkflows(workflowsPath) };
  }
  try {
    return { codePath: require.resolve('#dist/workflow-bundle.js') };
  } catch (error) {
    throw new PermanentError('The workflow bundle is missing. Run `npm run build`.', {
      cause: error,
    });
  }
}
