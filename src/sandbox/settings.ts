import { availableParallelism, tmpdir } from 'node:os';

export interface SandboxSettings {
  /** Wall time for one run of a suite. */
  timeLimitMs: number;
  /** Wall time for reading code without running it: types, stubs, mutants, complexity. */
  analysisTimeLimitMs: number;
  /** Resident memory of a run, the runtime's own included. */
  memoryLimitMb: number;
  /** All that a run may print, its report included. */
  outputLimitBytes: number;
  /** Runs at once; the others wait their turn, and waiting is not timed. */
  concurrency: number;
  /** A Python that has pytest: a path, or a name on the search path. */
  pythonPath: string;
  /** Where to look for Python, bubblewrap and prlimit, written as PATH is. */
  searchPath: string;
  /** Holds each run's own folder. */
  tempDir: string;
}

export const DEFAULTS: SandboxSettings = {
  timeLimitMs: 10_000,
  analysisTimeLimitMs: 30_000,
  memoryLimitMb: 512,
  outputLimitBytes: 4 * 1024 * 1024,
  concurrency: Math.max(2, Math.min(8, availableParallelism())),
  pythonPath: 'python3',
  searchPath: '/usr/local/bin:/usr/bin:/bin',
  tempDir: tmpdir(),
};
