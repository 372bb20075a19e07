import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

export type Environment = Record<string, string | undefined>;

const STOP_MS = 15_000;
const LOG_LINES_KEPT = 20;
// /proc counts in hundredths of a second on every Linux that Node runs on.
const MS_A_TICK = 10;

export function residentMb(pid: number): number {
  return Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) * MS_A_TICK;
}

/** A Node process that logs "Listening", as the server does, once it is ready. */
export class ServerProcess {
  readonly listening: Promise<string>;
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;

  constructor(args: string[], cwd: string, env: Environment) {
    this.child = spawn(process.execPath, args, {
      cwd,
      env,
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.exited = once(this.child, 'exit');
    const lines: string[] = [];
    this.listening = new Promise((resolve, reject) => {
      createInterface({ input: this.child.stderr! }).on('line', (line) => {
        if (lines.push(line) > LOG_LINES_KEPT) lines.shift();
        if (line.includes('"msg":"Listening"')) resolve((JSON.parse(line) as { url: string }).url);
      });
      this.child.once('close', () => reject(new Error(`A server exited:\n${lines.join('\n')}`)));
    });
  }

  get pid(): number {
    return this.child.pid!;
  }

  send(message: string): void {
    this.child.send(message);
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    this.child.kill(signal);
    const timer = setTimeout(() => this.child.kill('SIGKILL'), STOP_MS);
    await this.exited;
    clearTimeout(timer);
  }
}
