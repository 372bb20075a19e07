import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { UnavailableError } from '../domain/errors';
import type { SandboxSettings } from './settings';
import { usageOf } from './usage';

export type Limits = Pick<SandboxSettings, 'timeLimitMs' | 'memoryLimitMb' | 'outputLimitBytes'> & {
  processLimit?: number;
};
export type LimitHit = 'time-limit' | 'memory-limit' | 'output-limit';

/** For a process that starts early, and prints something once it is ready for its input. */
export interface LateInput {
  text: string;
  /** Counts from when the process has both its input and said that it is ready. */
  timeLimitMs: number;
}

export interface SupervisedCommand {
  argv: string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
  /** A promise must not reject. */
  input?: string | Promise<LateInput>;
  /** A sample costs more the more threads there are, so a large run may take fewer. */
  memoryPollMs?: number;
}

export interface Exit {
  code: number | null;
  limit?: LimitHit;
  /** Such a run ends as `memory-limit`. */
  tooManyProcesses?: boolean;
  stdout: string;
  stderr: string;
  durationMs: number;
}

const MEMORY_POLL_MS = 40;

// Descriptor 3 is a pipe that only this process holds open. However this process dies, the
// watcher's read ends, and it kills its own process group, busy or idle.
const LIFELINE = `
ulimit -c 0; ulimit -t "$1"; shift
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
watcher=$!
"$@" 3<&-
status=$?
kill "$watcher"; wait "$watcher" 2>/dev/null
exit "$status"`;

/** Runs a command within the limits. Rejects only on abort, or if nothing could be started. */
export async function supervise(
  { argv, cwd, env, input, memoryPollMs = MEMORY_POLL_MS }: SupervisedCommand,
  limits: Limits,
  signal: AbortSignal,
): Promise<Exit> {
  signal.throwIfAborted();
  let started = performance.now();
  // A last resort for a frozen supervisor; garbage collection runs on several threads.
  const cpuSeconds = String(Math.ceil(limits.timeLimitMs / 1000) * 4 + 1);
  const child = spawn('/bin/sh', ['-c', LIFELINE, 'sandbox', cpuSeconds, ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  await once(child, 'spawn').catch((cause: NodeJS.ErrnoException) => {
    throw new UnavailableError('sandbox', `Cannot start a process (${cause.code}).`, { cause });
  });
  const leader = child.pid as number;

  let limit: LimitHit | undefined;
  let running = true;
  const kill = (): void => {
    try {
      if (running) process.kill(-leader, 'SIGKILL');
    } catch {
      // The group has already ended.
    }
  };
  const stopAt = (hit: LimitHit): void => {
    limit ??= hit;
    kill();
  };

  let printed = 0;
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => {
      printed += chunk.length;
      if (printed > limits.outputLimitBytes) stopAt('output-limit');
      else chunks.push(chunk);
    });
    return () => Buffer.concat(chunks).toString();
  }) as [() => string, () => string];

  const { memoryLimitMb, processLimit = Infinity } = limits;
  let tooManyProcesses = false;
  const watchMemory = async (): Promise<void> => {
    for (await delay(memoryPollMs); running; await delay(memoryPollMs)) {
      const { megabytes, processes } = await usageOf(leader, processLimit);
      tooManyProcesses ||= !limit && processes > processLimit;
      if (tooManyProcesses || megabytes > memoryLimitMb) stopAt('memory-limit');
    }
  };
  let timer: NodeJS.Timeout | undefined;
  const startClock = (timeLimitMs: number): void => {
    if (!running) return;
    started = performance.now();
    clearTimeout(timer);
    timer = setTimeout(stopAt, timeLimitMs, 'time-limit');
  };
  const begin = (text?: string): void => {
    if (!running) return;
    void watchMemory();
    startClock(limits.timeLimitMs);
    child.stdin.end(text);
  };
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();
  // A child that ends without reading its input is judged by its report, not by EPIPE.
  child.stdin.on('error', () => undefined);
  if (typeof input !== 'object') begin(input);
  else {
    const ready = new Promise((resolve) => child.stdout.once('data', resolve));
    void input.then(async ({ text, timeLimitMs }) => {
      begin(text);
      await ready;
      startClock(timeLimitMs);
    });
  }
  child.once('exit', () => {
    kill();
    running = false;
    clearTimeout(timer);
    signal.removeEventListener('abort', kill);
  });

  const [code] = (await once(child, 'close')) as [number | null];
  signal.throwIfAborted();
  const durationMs = Math.round(performance.now() - started);
  return { code, limit, tooManyProcesses, stdout: stdout(), stderr: stderr(), durationMs };
}
