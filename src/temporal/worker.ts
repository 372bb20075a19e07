import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import {
  NativeConnection,
  type Worker,
  type ActivityInterceptorsFactory,
  type WorkerOptions as SdkWorkerOptions,
  type WorkflowBundleOption,
} from '@temporalio/worker';
import { PermanentError, UnavailableError } from '../domain/errors';
import type { PartHealth } from '../domain/ports/health';
import type { Logger } from '../domain/ports/logger';
import type { WorkerObserver } from '../domain/ports/telemetry';
import { webhookQueueOf } from '../domain/ports/webhooks';
import { ownQueueOf, WORK_KINDS, workQueueOf } from '../domain/work-queues';
import { reasonOf } from './connection';
import { LeanWorker } from './lean-worker';
import { installRuntime } from './runtime';
import { TEMPORAL_DEFAULTS as DEFAULTS, type TemporalSettings } from './settings';
import { bundleWorkflows } from './workflow-bundle';

// How long an activity that ignores its cancellation can hold up a stop.
const FORCE_AFTER_DRAIN_MS = 5_000;
const WEBHOOK_SLOTS = 200;
// A tool call that waited for a slot would be taken for a dead worker's, so it waits in the sandbox.
const OWN_SLOTS = 500;

export interface WorkerOptions {
  settings: TemporalSettings;
  logger: Logger;
  /** From `createActivities`. */
  activities: object;
  /** From `createTools`. The worker also polls the queue of that name, for its checkouts. */
  workerId?: string;
  /** From `createWebhookActivities`. They get a queue and slots of their own. */
  webhookActivities?: object;
  /** A file that exports users' own skills. It is bundled with ours at start. */
  workflowsPath?: string;
  /** A bundle made earlier, used in place of the built one and of `workflowsPath`. */
  bundlePath?: string;
  /** How long `stop` lets activities finish before it hands them to another worker. */
  drainMs?: number;
  /** Activities at once, other than the next two kinds. */
  maxConcurrentActivities?: number;
  maxModelCalls?: number;
  /** Activities at once that run or wait for a sandbox. */
  maxSandboxSteps?: number;
  /** Workflows kept in memory; others are replayed when they wake. */
  maxCachedWorkflows?: number;
  observer?: WorkerObserver;
  /** Called if the worker stops of itself. It is not started again. */
  onFailure?: (error: unknown) => void;
}

export interface RunningWorker {
  health(): PartHealth;
  /** Takes no new work and drains. Safe to call again. */
  stop(): Promise<void>;
}

export async function runWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { settings, logger, observer, drainMs = DEFAULTS.drainMs } = options;
  const { address, apiKey, tls, namespace, taskQueue } = settings;
  installRuntime(logger, observer);

  const workflowBundle = await bundleFor(options);
  const metadata = { 'temporal-namespace': namespace };
  const connection = await NativeConnection.connect({ address, apiKey, tls, metadata }).catch(
    (error: unknown) => {
      const message = `The worker cannot reach Temporal at ${address}. Start Temporal, or check the TEMPORAL_ settings.`;
      throw new UnavailableError('temporal', message, { cause: error });
    },
  );
  const shared = {
    connection,
    namespace,
    identity: `${process.pid}@${hostname()}/${randomUUID().slice(0, 8)}`,
    // A cancel reaches an activity only with a heartbeat.
    maxHeartbeatThrottleInterval: 250,
    shutdownGraceTime: drainMs,
    shutdownForceTime: drainMs + FORCE_AFTER_DRAIN_MS,
  };
  const forTasks = {
    ...shared,
    activities: options.activities,
    interceptors: { activity: observer ? [interceptorOf(observer)] : [] },
  };
  const slots = {
    model: options.maxModelCalls ?? DEFAULTS.maxModelCalls,
    sandbox: options.maxSandboxSteps ?? 16,
  };
  const plans: SdkWorkerOptions[] = [
    {
      ...forTasks,
      taskQueue,
      workflowBundle,
      maxConcurrentActivityTaskExecutions:
        options.maxConcurrentActivities ?? DEFAULTS.maxConcurrentActivities,
      maxCachedWorkflows: options.maxCachedWorkflows ?? DEFAULTS.maxCachedWorkflows,
      // A dead worker's workflows move on after this long.
      stickyQueueScheduleToStartTimeout: '1 second',
    },
    ...WORK_KINDS.map((kind) => ({
      ...forTasks,
      taskQueue: workQueueOf(taskQueue, kind),
      maxConcurrentActivityTaskExecutions: slots[kind],
    })),
  ];
  if (options.workerId) {
    plans.push({
      ...forTasks,
      taskQueue: ownQueueOf(taskQueue, options.workerId),
      maxConcurrentActivityTaskExecutions: OWN_SLOTS,
    });
  }
  if (options.webhookActivities) {
    plans.push({
      ...shared,
      taskQueue: webhookQueueOf(taskQueue),
      activities: options.webhookActivities,
      maxConcurrentActivityTaskExecutions: WEBHOOK_SLOTS,
    });
  }

  const workers: Worker[] = [];
  const runs: Promise<void>[] = [];
  let stopping: Promise<void> | undefined;

  async function drain(): Promise<void> {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
    await Promise.all(runs);
    // A worker that was stopped by force never lets go of the connection.
    await connection.close().catch(() => undefined);
  }
  const stop = (): Promise<void> => (stopping ??= drain());

  function report(error: unknown): void {
    const reason = reasonOf(error);
    if (stopping) return logger.warn('The worker stopped before it had drained', { reason });
    logger.error('The worker failed', { reason });
    void stop();
    options.onFailure?.(error);
  }

  try {
    const starts = plans.map(async (plan) => {
      const worker = await LeanWorker.create(plan);
      workers.push(worker);
      runs.push(worker.run().catch(report));
    });
    // All settle first, so that a failure stops every worker that did start.
    await Promise.allSettled(starts);
    await Promise.all(starts);
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    stop,
    health: () =>
      workers.every((worker) => worker.getState() === 'RUNNING')
        ? { ok: true, detail: `Polling the task queue ${taskQueue}.` }
        : { ok: false, detail: 'The worker has stopped. See the log, and restart the server.' },
  };
}

function interceptorOf(observer: WorkerObserver): ActivityInterceptorsFactory {
  return ({ info: { workflowExecution: run, activityType: activity, attempt, isLocal } }) => ({
    inbound: {
      execute: (input, next) =>
        run
          ? observer.aroundStep({ ...run, activity, attempt, isLocal }, () => next(input))
          : next(input),
    },
  });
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
