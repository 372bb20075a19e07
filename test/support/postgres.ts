import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client } from 'pg';
import { processesIn, signal, steadyPort } from './processes';

const DEBIAN_ROOT = '/usr/lib/postgresql';
const NOBODY = 65534;

export const POSTGRES_PASSWORD = 'p@ss/w0rd-of-the-tests';

/** The folder of the newest installed server, if there is one. */
export const postgresBin = [
  ...(existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN_ROOT, version, 'bin')),
  ...(process.env.PATH ?? '').split(delimiter),
].find((folder) => ['initdb', 'postgres'].every((name) => existsSync(join(folder, name))));

export interface TestPostgres {
  /** Resolves to the URL of a new, empty database. */
  createDatabase(): Promise<string>;
  /** Ends the server as a crash would: no checkpoint, and no goodbye to clients. */
  crash(): Promise<void>;
  /** SIGKILL for the server and each of its processes. Linux only. */
  kill(): Promise<void>;
  /** Stops each process with its sockets left open, as a cut network would. Linux only. */
  freeze(): () => void;
  restart(): Promise<void>;
  /** Ends the server and removes its files. */
  stop(): Promise<void>;
}

export async function queryPostgres(url: string, text: string) {
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** Starts a real server of its own, on loopback and in a temporary folder. */
export async function startPostgres({ fsync = false } = {}): Promise<TestPostgres> {
  const bin = postgresBin;
  if (!bin) throw new Error('PostgreSQL is not installed: initdb was not found.');
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'sparc-postgres-')));
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')];
  writeFileSync(passwordFile, POSTGRES_PASSWORD);
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) for (const path of [folder, passwordFile]) chownSync(path, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { LC_ALL: 'C' } };
  const login = ['-U', 'sparc', '-A', 'scram-sha-256', '--pwfile', passwordFile];
  await promisify(execFile)(join(bin, 'initdb'), [data, '-N', '-E', 'UTF8', ...login], options);

  const port = await steadyPort();
  const urlOf = (name: string) =>
    `postgres://sparc:${encodeURIComponent(POSTGRES_PASSWORD)}@127.0.0.1:${port}/${name}`;
  let server: ChildProcess;
  let databases = 0;

  const isRunning = () => server.exitCode === null && server.signalCode === null;

  async function restart() {
    const args = ['-D', data, '-h', '127.0.0.1', '-p', String(port), '-k', ''];
    if (!fsync) args.push('-F');
    server = spawn(join(bin!, 'postgres'), args, {
      ...options,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    let log = '';
    server.stderr!.on('data', (chunk) => (log = (log + chunk).slice(-2000)));
    for (const deadline = Date.now() + 45_000; isRunning() && Date.now() < deadline;) {
      if (await queryPostgres(urlOf('postgres'), 'select 1').catch(() => false)) return;
      await sleep(50);
    }
    await crash();
    throw new Error(`PostgreSQL did not start:\n${log}`);
  }

  async function crash() {
    if (!isRunning()) return;
    server.kill('SIGQUIT');
    await once(server, 'exit');
  }

  /** The server goes first, so that it starts no more. */
  function signalAll(name: NodeJS.Signals) {
    server.kill(name);
    for (const { pid } of processesIn(data)) signal(pid, name);
  }

  await restart();
  return {
    async createDatabase() {
      const name = `test_${++databases}`;
      await queryPostgres(urlOf('postgres'), `create database ${name}`);
      return urlOf(name);
    },
    crash,
    async kill() {
      const exited = once(server, 'exit');
      signalAll('SIGKILL');
      await exited;
      for (; processesIn(data).length > 0; await sleep(20)) signalAll('SIGKILL');
    },
    freeze() {
      signalAll('SIGSTOP');
      return () => signalAll('SIGCONT');
    },
    restart,
    async stop() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
