import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { withReadableFailures } from '../../activities/failures';
import { lendStore } from '../../activities/task/skill-files';
import { createTaskActivities } from '../../activities/task/task-activities';
import { type Message, type Part, textOf } from '../../src/domain/content';
import type { Logger, LogLevel } from '../../src/domain/ports/logger';
import type { Store } from '../../src/domain/ports/store';
import type { NewTask } from '../../src/domain/ports/task-store';
import { hasEnded, isSettled, type Task } from '../../src/domain/task';
import { openStore } from '../../src/store';
import {
  connectTemporal,
  createOrchestrator,
  type ReconcilerOptions,
  startReconciler,
  startWorker,
  type TemporalSettings,
  type WorkerOptions,
} from '../../src/temporal';
import { workflowBundleFor } from './task-bundle';

export interface HarnessOptions {
  /** A file of further workflows, bundled with the shipped ones. */
  workflowsPath?: string;
  /** Registered beside the task layer's own. A function is called anew for each worker. */
  activities?: object | ((parts: { store: Store; logger: Logger; workerId: string }) => object);
  /** False starts none; call `startWorker` later. */
  worker?: false | Partial<WorkerOptions>;
  /** A SQLite file to start from. */
  database?: Buffer;
  /** Off unless given. */
  reconciler?: Partial<ReconcilerOptions>;
  settings?: Partial<TemporalSettings>;
}

/** For tests of the API alone, where no query to a workflow is ever answered. */
export const NO_WORKER: HarnessOptions = { worker: false, settings: { queryTimeoutMs: 200 } };

export type TaskOptions = Partial<NewTask> & { text?: string; parts?: Part[] };

export type TaskHarness = Awaited<ReturnType<typeof startTaskHarness>>;

/** The shared server's address, with a fresh task queue. */
export function testTemporalSettings(): TemporalSettings {
  const address = process.env.SPARC_TEST_TEMPORAL_ADDRESS;
  if (!address) throw new Error('Only tests of the jest project "system" have a Temporal server.');
  // Generous, since test files compete for the processor.
  const timeouts = { callTimeoutMs: 20_000, queryTimeoutMs: 10_000 };
  return { address, namespace: 'default', taskQueue: `test-${randomUUID()}`, ...timeouts };
}

/** Polls until `probe` gives something truthy, less often as the wait grows. */
export async function eventually<T>(probe: () => T | Promise<T>, timeoutMs = 110_000) {
  for (let start = Date.now(), waited = 0; waited < timeoutMs; waited = Date.now() - start) {
    const value = await probe();
    if (value) return value;
    await sleep(Math.min(100, 20 + waited / 10));
  }
  throw new Error(`Still not true after ${timeoutMs} ms: ${probe}`);
}

export function statusText(task: Pick<Task, 'status'>): string {
  return task.status.message ? textOf(task.status.message) : '';
}

/** A real store in a temporary folder, an orchestrator and a worker, on a task queue of their own. */
export async function startTaskHarness(options: HarnessOptions = {}) {
  const logs: { level: LogLevel; message: string; context?: object }[] = [];
  const log = (level: LogLevel) => (message: string, context?: object) => {
    logs.push({ level, message, context });
    if (process.env.SPARC_TEST_LOG && level !== 'debug') {
      process.stderr.write(`${level} ${message} ${JSON.stringify(context)}\n`);
    }
  };
  const logger = { debug: log('debug'), info: log('info'), warn: log('warn'), error: log('error') };

  const folder = await mkdtemp(join(tmpdir(), 'sparc-orchestrator-'));
  if (options.database) await writeFile(join(folder, 'sparc.db'), options.database);
  const store = await openStore({ file: join(folder, 'sparc.db'), logger });
  const settings = { ...testTemporalSettings(), ...options.settings };
  const temporal = connectTemporal(settings);
  const orchestrator = createOrchestrator(temporal, logger);
  const own = options.activities;
  const activitiesFor = (workerId: string) =>
    withReadableFailures(
      {
        ...createTaskActivities({ store }),
        ...(typeof own === 'function' ? own({ store, logger, workerId }) : own),
      },
      () => lendStore(store),
    );
  const running: { stop(): Promise<void> }[] = [];

  async function addWorker(overrides: Partial<WorkerOptions> = {}) {
    const bundlePath = await workflowBundleFor(options.workflowsPath);
    const workerId = randomUUID();
    const activities = activitiesFor(workerId);
    const defaults = { settings, logger, activities, workerId, bundlePath, drainMs: 0 };
    const worker = await startWorker({ ...defaults, ...options.worker, ...overrides });
    running.push(worker);
    return worker;
  }

  /** Stores a task without starting its workflow. */
  async function createTask(workflowType: string, { text, parts, ...rest }: TaskOptions = {}) {
    const { task } = await store.tasks.create({
      id: randomUUID(),
      contextId: randomUUID(),
      caller: 'alice',
      skill: workflowType,
      workflowType,
      options: {},
      labels: {},
      message: userMessage(parts ?? [{ kind: 'text', text: text ?? 'Do it.' }]),
      ...rest,
    });
    return task;
  }

  async function get(id: string) {
    const { caller } = (await store.tasks.record(id))!;
    return (await store.tasks.get(caller, id))!;
  }

  async function until(id: string, holds: (task: Task) => unknown) {
    return eventually(async () => {
      const task = await get(id);
      if (holds(task)) return task;
      return undefined;
    });
  }

  const worker = options.worker === false ? undefined : await addWorker();
  if (options.reconciler) {
    const timers = { intervalMs: 100, graceMs: 500 };
    running.push(
      startReconciler({ temporal, orchestrator, store, logger, ...timers, ...options.reconciler }),
    );
  }

  return {
    store,
    orchestrator,
    temporal,
    client: temporal.client,
    settings,
    logger,
    logs,
    folder,
    worker,
    startWorker: addWorker,
    createTask,
    get,
    until,

    async startTask(workflowType: string, taskOptions?: TaskOptions) {
      const task = await createTask(workflowType, taskOptions);
      await orchestrator.start(task, textOf(task.history[0]!));
      return task;
    },

    /** Waits until the task has ended or asks for input. */
    settled: (id: string) => until(id, (task) => isSettled(task.status.state)),
    ended: (id: string) => until(id, (task) => hasEnded(task.status.state)),
    events: (id: string) => store.tasks.eventsAfter(id, 0, 10_000),
    handle: (task: Pick<Task, 'workflowId'>) => temporal.client.workflow.getHandle(task.workflowId),

    /** Sends a follow-up as the API does: stored first, then signalled. Returns its id. */
    async reply(id: string, text: string) {
      const message = userMessage([{ kind: 'text', text }]);
      await store.tasks.append(id, message.messageId, [{ kind: 'message', message }]);
      await orchestrator.signal(await get(id), 'message', { messageId: message.messageId });
      return message.messageId;
    },

    async close() {
      await Promise.all(running.map((part) => part.stop()));
      await temporal.close();
      await store.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

function userMessage(parts: Part[]): Message {
  return { messageId: randomUUID(), role: 'user', parts };
}
