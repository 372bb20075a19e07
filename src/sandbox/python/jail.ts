import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PermanentError } from '../../domain/errors';
import type { SandboxSettings } from '../settings';
import { type Exit, type Limits, supervise } from '../supervisor';
import { inWorkspace, runnerFolder } from '../workspace';
import { findProgram, findPython, type Python } from './find-python';
import { processFilter } from './process-filter';

const MEGABYTE = 1024 * 1024;
const SCRATCH_BYTES = 32 * MEGABYTE;
const PROBE_AGAIN_MS = 30_000;
const ISOLATION = '--unshare-all --cap-drop ALL --die-with-parent --new-session --clearenv';
const SYSTEM = [
  '/usr/lib',
  '/usr/lib64',
  '/lib',
  '/lib64',
  '/usr/share/zoneinfo',
  '/etc/ld.so.cache',
];
const ENVIRONMENT = {
  HOME: '/tmp',
  TZ: 'UTC',
  PYTHONHASHSEED: '0',
  PYTHONUTF8: '1',
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1',
};

export interface Tools {
  python: Python;
  bwrap: string;
  prlimit: string;
  filter: Buffer;
  /** Bubblewrap can bound a tmpfs from version 0.7. */
  canBoundScratch: boolean;
}

/** Runs one of our Python scripts in bubblewrap, where it sees its toolchain and little else. */
export class Jail {
  private found?: Promise<Tools>;

  constructor(
    private readonly settings: SandboxSettings,
    private readonly closing: AbortSignal,
  ) {}

  /** Rejects with a `PermanentError` that names the cure if Python cannot run in isolation. */
  tools(): Promise<Tools> {
    return (this.found ??= this.probe().catch((error: unknown) => {
      setTimeout(() => (this.found = undefined), PROBE_AGAIN_MS).unref();
      throw error;
    }));
  }

  async run(script: string, input: object, limits: Limits, signal: AbortSignal): Promise<Exit> {
    const tools = await untilAborted(this.tools(), signal);
    return this.start(tools, [`/runner/${script}`], JSON.stringify(input), limits, signal);
  }

  private async probe(): Promise<Tools> {
    const { settings, closing } = this;
    const filter = processFilter(process.arch);
    if (process.platform !== 'linux' || !filter) {
      throw new PermanentError(
        'Python runs only in bubblewrap, which needs Linux on x64 or arm64. ' +
          'Run the worker in a Linux container or virtual machine, or ask for TypeScript.',
      );
    }
    const need = (name: string, from: string): string => {
      const path = findProgram(name, settings.searchPath);
      if (path) return path;
      const cure = `Install it, for example with "apt-get install ${from}".`;
      throw new PermanentError(`Python's sandbox needs ${name}, which was not found. ${cure}`);
    };
    const [bwrap, prlimit] = [need('bwrap', 'bubblewrap'), need('prlimit', 'util-linux')];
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
    const said = trial.stderr.trim().split('\n').at(-1)?.slice(0, 200) || trial.limit;
    throw new PermanentError(
      `Python does not start in bubblewrap (${said}). It needs unprivileged user namespaces: ` +
        'on Ubuntu 24.04 give bwrap an AppArmor profile that allows "userns", and in a ' +
        'container use a seccomp profile that allows them.',
    );
  }

  private start(
    tools: Tools,
    pythonArguments: string[],
    input: string,
    limits: Limits,
    signal: AbortSignal,
  ): Promise<Exit> {
    const { python, bwrap, prlimit, filter, canBoundScratch } = tools;
    const visible = new Set([
      ...SYSTEM,
      ...python.libraries,
      ...python.packages,
      python.executable,
    ]);
    const environment = { ...ENVIRONMENT, PYTHONPATH: python.packages.join(':') };
    const argv = [
      ['/bin/sh', '-c', 'exec "$@" 9<filter.bpf', 'jail'],
      [prlimit, `--data=${limits.memoryLimitMb * MEGABYTE}`, `--fsize=${SCRATCH_BYTES}`],
      ['--nofile=128', '--', bwrap, ...ISOLATION.split(' '), '--seccomp', '9'],
      canBoundScratch ? ['--size', String(SCRATCH_BYTES)] : [],
      ['--tmpfs', '/tmp', '--dev', '/dev'],
      [...visible].flatMap((path) => ['--ro-bind-try', path, path]),
      ['--ro-bind', runnerFolder('python'), '/runner'],
      ['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/tmp'],
      Object.entries(environment).flatMap((variable) => ['--setenv', ...variable]),
      ['--', python.executable, '-B', '-S', ...pythonArguments],
    ].flat();
    return inWorkspace(this.settings.tempDir, async (cwd) => {
      await writeFile(join(cwd, 'filter.bpf'), filter);
      return supervise({ argv, cwd, env: {}, input }, limits, signal);
    });
  }
}

/** One caller may leave a wait that others share. */
function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const leave = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', leave);
    if (signal.aborted) leave();
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', leave));
  });
}
