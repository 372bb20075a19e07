import type * as WorkerModule from './worker';
import type { RunningWorker, WorkerOptions } from './worker';

export type { RunningWorker, WorkerOptions };

export function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  // Loaded here, so that a process that only serves the API never loads the worker's native code.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { runWorker } = require('./worker') as typeof WorkerModule;
  return runWorker(options);
}
