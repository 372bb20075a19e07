import { execFile, spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

/**
 * What a client saw in the trial: it streams a task whose model says nothing, subscribes to it again,
 * waits out a silence, cancels it, and then makes one call for each error.
 */
export interface Endured {
  /** The last state of each stream. */
  streamed: string;
  resubscribed: string;
  /** The JSON-RPC code that the client made out. */
  errors: Record<string, number>;
}

const CACHE = join(__dirname, '../../node_modules/.cache/clients');
const env = { ...process.env, no_proxy: '127.0.0.1' };
const run = (program: string, args: string[], cwd = __dirname) =>
  promisify(execFile)(program, args, { cwd, env: { ...process.env, GOWORK: 'off' } });

/** In CI a missing program fails the test instead. */
export const lacks = (program: string, ...args: string[]) =>
  process.env.CI !== 'true' && spawnSync(program, args).status !== 0;

/** The versions of 0.3 cannot share the environment of the latest. */
export async function pythonV03(version: string): Promise<string[]> {
  const folder = join(CACHE, `python-${version}`);
  const python = join(folder, 'bin/python');
  if (!existsSync(join(folder, 'ready'))) {
    await run('python3', ['-m', 'venv', '--without-pip', '--clear', folder]);
    await run('python3', [
      '-m',
      'pip',
      '--python',
      python,
      'install',
      '--no-compile',
      `a2a-sdk==${version}`,
    ]);
    writeFileSync(join(folder, 'ready'), '');
  }
  return [python, join(__dirname, 'endure_v03.py')];
}

export const pythonV10 = async () => ['python3', join(__dirname, 'endure.py')];

export async function goClient(name: 'v03' | 'v10'): Promise<string[]> {
  const program = join(CACHE, `go-${name}`);
  await run('go', ['build', '-buildvcs=false', '-o', program, `./${name}`], join(__dirname, 'go'));
  return [program];
}

export async function endure([program, ...script]: string[], ...args: string[]): Promise<Endured> {
  const options = { env, timeout: 90_000 };
  return JSON.parse((await promisify(execFile)(program, [...script, ...args], options)).stdout);
}
