import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectTemporal } from '../../src/temporal';
import { ensureTemporalCli } from '../../src/temporal/embedded';
import { type DevServer, launchDevServer } from '../../src/temporal/embedded/dev-server';
import { serverFiles } from '../../src/temporal/embedded/server-files';
import { startPostgres } from '../support/postgres';
import { processesIn, signal, steadyPort } from '../support/processes';
import { callerOf, createStack, type Stack } from '../support/stack';

export interface Member {
  name: string;
  isUp: boolean;
  start(): Promise<void>;
  /** SIGKILL, by process id. */
  kill(): Promise<unknown>;
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

function fromProc(pid: number | string, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** Deno works in its folder, and bubblewrap names the folders that it mounts. */
function sandboxesIn(folder: string) {
  const jails = readdirSync('/proc')
    .filter((pid) => fromProc(pid, 'comm') === 'bwrap\n')
    .filter((pid) => fromProc(pid, 'cmdline').includes(`${folder}/`));
  return [...processesIn(folder), ...jails.map((pid) => ({ pid: Number(pid), name: 'bwrap' }))];
}

function member(name: string, start: () => Promise<unknown>, kill: () => Promise<unknown>) {
  const self: Member = {
    name,
    isUp: false,
    async start() {
      await start();
      self.isUp = true;
    },
    kill: () => ((self.isUp = false), kill()),
  };
  return self;
}

async function temporalMember(stack: Stack) {
  const { SPARC_TEMPORAL_CLI: cliPath, PATH: searchPath } = process.env;
  const cli = await ensureTemporalCli({ cliPath, searchPath });
  const files = serverFiles(stack.dataDir);
  mkdirSync(files.folder);
  const [port, uiPort] = [await steadyPort(), await steadyPort()];
  const launch = { cliPath: cli.path, files, namespace: 'default', port, uiPort };
  let server: DevServer;
  const self = member(
    'temporal',
    async () => (server = await launchDevServer(launch)),
    () => (process.kill(stack.temporalPid(), 'SIGKILL'), server.ended),
  );
  return Object.assign(self, { address: `127.0.0.1:${port}` });
}

async function serverMember(stack: Stack, name: string, settings: Record<string, string>) {
  const PORT = String(await steadyPort());
  const lives: ReturnType<Stack['launch']>[] = [];
  const crashes: string[] = [];

  async function start(): Promise<void> {
    const life = stack.launch({ ...settings, PORT });
    lives.push(life);
    await life.logged('Listening');
    void life.exited.then(() => self.isUp && crashes.push(life.lines.slice(-20).join('\n')));
  }

  const self = member(name, start, () => lives.at(-1)!.kill('SIGKILL'));
  return Object.assign(self, callerOf(`http://127.0.0.1:${PORT}`), {
    /** The last words of each process that ended unasked. */
    crashes,
    pid: () => lives.at(-1)!.pid,
    log: () => lives.flatMap(({ lines }) => lines),
    residentBytes: () =>
      1024 * Number(/^VmRSS:\s*(\d+)/m.exec(fromProc(lives.at(-1)!.pid, 'status'))?.[1] ?? 0),
    /** SIGTERM. Gives the exit code. */
    drain: () => ((self.isUp = false), lives.at(-1)!.kill('SIGTERM')),
  });
}

/** PostgreSQL, Temporal, and so many API replicas and workers of the built server, on loopback. */
export async function startCluster(replicas: number, settings: Record<string, string>) {
  const stack = createStack({ SPARC_SANDBOX_SECONDS: '60', ...settings });
  const database = await startPostgres();
  const databaseUrl = await database.createDatabase();
  const postgres = member('postgres', database.restart, database.kill);
  postgres.isUp = true;
  const temporal = await temporalMember(stack);
  const scratch = join(stack.dataDir, 'scratch');
  const [TMPDIR, SPARC_CACHE_DIR] = [join(scratch, 'tmp'), join(scratch, 'cache')];
  mkdirSync(TMPDIR, { recursive: true });
  const shared = {
    ...{ TMPDIR, SPARC_CACHE_DIR },
    SPARC_DATABASE_URL: databaseUrl,
    TEMPORAL_ADDRESS: temporal.address,
  };
  const servers = (SPARC_ROLE: string) =>
    Promise.all(
      Array.from({ length: replicas }, (_, index) =>
        serverMember(stack, `${SPARC_ROLE}-${index + 1}`, { ...shared, SPARC_ROLE }),
      ),
    );
  const [apis, workers] = [await servers('api'), await servers('worker')];
  const { address } = temporal;
  const connection = connectTemporal({ address, namespace: 'default', taskQueue: 'sparc' });

  async function close() {
    await connection.close();
    await stack.close();
    for (const { pid } of sandboxesIn(scratch)) signal(pid, 'SIGKILL');
    await database.stop();
  }

  try {
    await temporal.start();
    await Promise.all([...apis, ...workers].map((server) => server.start()));
  } catch (error) {
    await close();
    throw error;
  }
  const { client } = connection;
  const parents = [
    TMPDIR,
    join(SPARC_CACHE_DIR, 'repo-tests/scratch'),
    join(SPARC_CACHE_DIR, 'git'),
  ];
  return {
    ...{ postgres, temporal, apis, workers, databaseUrl, client, close },
    freeze: database.freeze,
    /** What the workers' sandboxes have now. */
    leftovers: () => ({
      processes: sandboxesIn(scratch),
      folders: parents.filter((it) => existsSync(it)).flatMap((it) => readdirSync(it)),
    }),
    // A file that vanishes under du makes it fail, but it still prints the total.
    folderBytes: () =>
      new Promise<number>((resolve) =>
        execFile('du', ['-sk', scratch], (_error, printed) => resolve(1024 * parseInt(printed))),
      ),
  };
}
