import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const MAIN = resolve(__dirname, '../../dist/src/cli/main.js');

export async function until<T>(read: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 50_000; Date.now() < deadline; await sleep(50)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${read}`);
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** An empty working folder in which to run the built CLI, with none of the developer's settings. */
export function cliFolder(settings: Record<string, string> = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'sparc-cli-'));
  const inherited = Object.entries(process.env).filter(
    ([name]) => name === 'SPARC_TEMPORAL_CLI' || !/^(SPARC_|TEMPORAL_|PORT$|npm_)/.test(name),
  );
  const started: { kill(): void; ended: Promise<unknown> }[] = [];

  function start(args: string[], options: { env?: object; input?: Buffer | string } = {}) {
    const env = { ...Object.fromEntries(inherited), ...settings, ...options.env };
    const child = spawn(process.execPath, [MAIN, ...args], { cwd, env });
    child.stdin.end(options.input);
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
    const printed = (pattern: RegExp) =>
      until(() => {
        const match = pattern.exec(output.stdout + output.stderr);
        if (!match && child.exitCode !== null) throw new Error(`It exited: ${output.stderr}`);
        return match && (match[1] ?? match[0]);
      });
    started.push({ kill: () => child.kill(), ended });
    return { child, ended, printed, taskId: () => printed(/^Task (\S+)$/m) };
  }

  return {
    start,
    run: (...args: Parameters<typeof start>) => start(...args).ended,
    path: (...names: string[]) => join(cwd, ...names),
    /** The embedded stacks that have announced themselves. */
    stackPids() {
      const folder = join(cwd, '.sparc', 'stacks');
      return existsSync(folder) ? readdirSync(folder).map((name) => parseInt(name)) : [];
    },
    async remove() {
      started.forEach((command) => command.kill());
      await Promise.all(started.map(({ ended }) => ended));
      rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export type CliFolder = ReturnType<typeof cliFolder>;
