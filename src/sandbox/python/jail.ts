import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PermanentError } from '../../domain/errors';
import { doesNotStart, findBubblewrap, ISOLATION, SYSTEM_LIBRARIES } from '../bubblewrap';
import type { SandboxSettings } from '../settings';
import { type Exit, type Limits, supervise } from '../supervisor';
import { abortable } from '../../domain/abortable';
import { inRunFolder, runnerFolder } from '../run-folder';
import { findPython, type Python } from './find-python';
import { processFilter } from './process-filter';

const MEGABYTE = 1024 * 1024;
const SCRATCH_BYTES = 32 * MEGABYTE;
const PROBE_AGAIN_MS = 30_000;
const ENVIRONMENT = {
  HOME: '/tmp',
  TZ: 'UTC',
  PYTHONHASHSEED: '0',
  PYTHONUTF8: '1',
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1',
};

export interface JailPrograms {
  python: Python;
  bwrap: string;
  prlimit: string;
  filter: Buffer;
  /** Bubblewrap can bound a tmpfs from version 0.7. */
  canBoundScratch: boolean;
}

/** Runs one of our Python scripts in bubblewrap, where it sees its toolchain and little else. */
export class PythonJail {
  private found?: Promise<JailPrograms>;

  constructor(
    private readonly settings: SandboxSettings,
    private readonly closing: AbortSignal,
  ) {}

  /** Rejects with a `PermanentError` that names the cure if Python cannot run in isolation. */
  tools(): Promise<JailPrograms> {
    return (this.found ??= this.probe().catch((error: unknown) => {
      setTimeout(() => (this.found = undefined), PROBE_AGAIN_MS).unref();
      throw error;
    }));
  }

  async run(script: string, input: object, limits: Limits, signal: AbortSignal): Promise<Exit> {
    const tools = await abortable(this.tools(), signal);
    return this.start(tools, [`/runner/${script}`], JSON.stringify(input), limits, signal);
  }

  private async probe(): Promise<JailPrograms> {
    const { settings, closing } = this;
    const filter = processFilter(process.arch);
    if (process.platform !== 'linux' || !filter) {
      throw new PermanentError(
        'Python runs only in bubblewrap, which needs Linux on x64 or arm64. ' +
          'Run the worker in a Linux container or virtual machine, or ask for TypeScript.',
      );
    }
    const { bwrap, prlimit } = findBubblewrap("Python's sandbox", settings.searchPath);
    const python = await findPython(settings, closing);
    const limits = { ...settings, timeLimitMs: settings.analysisTimeLimitMs };
    const help = await supervise({ argv: [bwrap, '--help'], cwd: '/', env: {} }, limits, closing);
    const tools = {
      python,
      bwrap,
      prlimit,
      filter,
      canBoundScratch: help.stdout.includes('--size'),
    };

    const trial = await this.start(tools, ['-c', 'import pytest'], '', limits, closing);
    if (trial.code === 0) return tools;
    throw doesNotStart('Python', trial);
  }

  private start(
    tools: JailPrograms,
    pythonArguments: string[],
    input: string,
    limits: Limits,
    signal: AbortSignal,
  ): Promise<Exit> {
    const { python, bwrap, prlimit, filter, canBoundScratch } = tools;
    const visible = new Set([
      ...SYSTEM_LIBRARIES,
      ...python.libraries,
      ...python.packages,
      python.executable,
    ]);
    const environment = { ...ENVIRONMENT, PYTHONPATH: python.packages.join(':') };
    const argv = [
      ['/bin/sh', '-c', 'exec "$@" 9<filter.bpf', 'jail'],
      [prlimit, `--data=${limits.memoryLimitMb * MEGABYTE}`, `--fsize=${SCRATCH_BYTES}`],
      ['--nofile=128', '--', bwrap, ...ISOLATION, '--seccomp', '9'],
      canBoundScratch ? ['--size', String(SCRATCH_BYTES)] : [],
      ['--tmpfs', '/tmp', '--dev', '/dev'],
      [...visible].flatMap((path) => ['--ro-bind-try', path, path]),
      ['--ro-bind', runnerFolder('python'), '/runner'],
      ['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/tmp'],
      Object.entries(environment).flatMap((variable) => ['--setenv', ...variable]),
      ['--', python.executable, '-B', '-S', ...pythonArguments],
    ].flat();
    return inRunFolder(this.settings.tempDir, async (cwd) => {
      await writeFile(join(cwd, 'filter.bpf'), filter);
      return supervise({ argv, cwd, env: {}, input }, limits, signal);
    });
  }
}
