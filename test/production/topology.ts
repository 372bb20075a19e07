import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { ensureTemporalCli } from '../../src/temporal/embedded';
import { postgresBin, startPostgres } from '../support/postgres';
import { steadyPort } from '../support/processes';
import { callerOf, eventually } from '../support/stack';
import { composeServices, mountedAt, readImage, ROOT, type Service } from './compose';

type Variables = Record<string, string>;

export const run = promisify(execFile);

export const KEY = 'key-of-the-production-tests';

export const SECRETS = {
  POSTGRES_PASSWORD: 'admin-password',
  AGENT_DATABASE_PASSWORD: 'agent-password',
  TEMPORAL_DATABASE_PASSWORD: 'temporal-password',
  SPARC_API_KEYS: `ana:${KEY}`,
};

export type Topology = Awaited<ReturnType<typeof startTopology>>;
export type Replica = Awaited<ReturnType<Topology['start']>>;

/**
 * docker-compose.yml as plain processes: the image's files, command and variables, and each service's
 * environment, with loopback for the containers' names. Temporal is its development server.
 */
export async function startTopology(agentEnv: Variables) {
  const services = composeServices(SECRETS);
  const image = readImage();
  const folder = mkdtempSync(join(tmpdir(), 'sparc-topology-'));
  const { PATH = '', HOME, SPARC_TEMPORAL_CLI: cliPath } = process.env;
  const cli = (await ensureTemporalCli({ cliPath, searchPath: PATH })).path;
  const postgres = await startPostgres();
  const kills: ((signal: NodeJS.Signals) => Promise<unknown>)[] = [];
  const adminUrl = await postgres.createDatabase();
  const hosts: Variables = { 'postgres:5432': new URL(adminUrl).host };

  function launch([program, ...args]: string[], env: NodeJS.ProcessEnv) {
    const child = spawn(program === 'node' ? process.execPath : program!, args, {
      cwd: folder,
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const lines: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => lines.push(line));
    }
    const exited = once(child, 'close').then(([code]) => code as number | null);
    const kill = (signal: NodeJS.Signals) => (child.kill(signal), exited);
    kills.push(kill);
    const printed = (pattern: RegExp) =>
      eventually(() => {
        const found = pattern.exec(lines.join('\n'))?.[1];
        if (!found && child.exitCode !== null) throw new Error(`It exited:\n${lines.join('\n')}`);
        return found;
      }, String(pattern));
    return { pid: child.pid!, lines, kill, printed };
  }

  function environmentOf({ environment }: Service): Variables {
    const local = (value: string) => value.replace(/\b\w+:\d+\b/, (host) => hosts[host] ?? host);
    return Object.fromEntries(Object.entries(environment).map(([name, v]) => [name, local(v)]));
  }

  async function createNamespace(name: string) {
    const service = services['temporal-namespace']!;
    const path = [dirname(cli), PATH].join(delimiter);
    await run('sh', [mountedAt(service, service.entrypoint![1]!)], {
      env: { ...environmentOf(service), TEMPORAL_NAMESPACE: name, PATH: path, HOME: folder },
    });
  }

  async function start(name: 'api' | 'worker', overrides: Variables = {}) {
    const env = {
      ...image.environment,
      ...agentEnv,
      ...environmentOf(services[name]!),
      ...{ PATH, HOME, PORT: '0', SPARC_HOST: '127.0.0.1' },
      ...{ SPARC_DATA_DIR: join(folder, 'data'), SPARC_CACHE_DIR: join(folder, 'cache') },
      ...overrides,
    };
    const server = launch(image.command, env);
    const url = (await server.printed(/"url":"([^"]+)".*"msg":"Listening"/))!;
    return { ...server, ...callerOf(url, { authorization: `Bearer ${KEY}` }), env };
  }

  async function close() {
    await Promise.all(kills.map((kill) => kill('SIGKILL')));
    await postgres.stop();
    rmSync(folder, { recursive: true, force: true });
  }

  try {
    for (const path of image.files) {
      if (path === 'node_modules') symlinkSync(join(ROOT, path), join(folder, path));
      else cpSync(join(ROOT, path), join(folder, path), { recursive: true });
    }
    mkdirSync(join(folder, 'cache'));

    // The test server's own superuser has the name of the agent's role.
    const psql = (url: string, args: string[], env = {}) =>
      run(join(postgresBin!, 'psql'), [url, '-X', '-v', 'ON_ERROR_STOP=1', ...args], { env });
    const admin = new URL(adminUrl);
    Object.assign(admin, { username: 'postgres', password: SECRETS.POSTGRES_PASSWORD });
    await psql(adminUrl, [
      '-c',
      `create role postgres superuser login password '${admin.password}'`,
    ]);
    await psql(admin.href, ['-c', 'alter role sparc rename to bootstrap']);
    const script = mountedAt(services.postgres!, /^\/docker-entrypoint-initdb\.d\/.*\.sql$/);
    await psql(admin.href, ['-f', script], services.postgres!.environment);

    const { DYNAMIC_CONFIG_FILE_PATH: dynamicFile } = services.temporal!.environment;
    const dynamic = parse(readFileSync(mountedAt(services.temporal!, dynamicFile!), 'utf8'));
    const temporal = launch(
      [
        ...[cli, 'server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--log-level', 'error'],
        ...['--port', String(await steadyPort())],
        ...Object.entries<{ value: unknown }[]>(dynamic).flatMap(([name, [first]]) => [
          '--dynamic-config-value',
          `${name}=${JSON.stringify(first!.value)}`,
        ]),
      ],
      { HOME: folder },
    );
    const temporalAddress = `127.0.0.1:${await temporal.printed(/Server: +\S+:(\d+)/)}`;
    hosts['temporal:7233'] = temporalAddress;
    await createNamespace('default');

    const databaseUrl = environmentOf(services.api!).SPARC_DATABASE_URL!;
    const startAll = (name: 'api' | 'worker') =>
      Promise.all(Array.from({ length: services[name]!.deploy?.replicas ?? 1 }, () => start(name)));
    return {
      ...{ services, image, folder, databaseUrl, adminUrl: admin.href },
      ...{ temporalAddress, temporalPid: temporal.pid },
      ...{ start, startAll, createNamespace, close },
    };
  } catch (error) {
    await close();
    throw error;
  }
}
