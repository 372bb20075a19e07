import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { findOwner } from '../../src/app/data-folder';
import { endLeftoverServer } from '../../src/temporal/embedded/dev-server';
import { serverFiles } from '../../src/temporal/embedded/server-files';
import { startPostgres, type TestPostgres } from '../../test/support/postgres';
import { type ScriptedModel, startScriptedModel } from '../../test/support/scripted-model';
import { A2AClient } from './client';
import { type Environment, ServerProcess } from './processes';
import { built } from './built';

export interface Server {
  process: ServerProcess;
  client: A2AClient;
  dataDir: string;
}

/** The server with the benchmark's skills, which most rows share, and its embedded Temporal. */
export interface MainServer extends Server {
  temporalAddress: string;
  temporal: Client;
}

export interface BenchOptions {
  /** A folder to which each server writes its CPU profiles when it stops. */
  profiles?: string;
  memoryTasks: number;
  /** The servers with the benchmark's skills store their tasks in PostgreSQL, not SQLite. */
  postgres: boolean;
  /** A built clone of another release, for the row `run`. */
  peer?: string;
}

type Closer = () => unknown;

export const temporalPid = ({ dataDir }: Server): number =>
  Number(readFileSync(serverFiles(dataDir).pid, 'utf8'));

/** Starts what the rows need, each part as a process of its own, and ends it again. */
export class Rig {
  private readonly rowClosers: Closer[] = [];
  private readonly runClosers: Closer[] = [];
  private scripted?: Promise<ScriptedModel>;
  private shared?: Promise<MainServer>;
  private bundle?: Promise<string>;
  private postgres?: Promise<TestPostgres>;

  constructor(readonly options: BenchOptions) {}

  model(): Promise<ScriptedModel> {
    return (this.scripted ??= startScriptedModel().then((model) => {
      this.runClosers.unshift(() => model.close());
      return model;
    }));
  }

  main(): Promise<MainServer> {
    return (this.shared ??= this.startWithSkills('scripted', this.runClosers).then(
      async (server) => {
        const temporalAddress = findOwner(server.dataDir)?.temporal?.address ?? '';
        const connection = await Connection.connect({ address: temporalAddress });
        this.runClosers.push(() => connection.close());
        return { ...server, temporalAddress, temporal: new Client({ connection }) };
      },
    ));
  }

  async startWithSkills(
    model: 'scripted' | 'ticking' = 'scripted',
    closers = this.rowClosers,
  ): Promise<Server> {
    // Bundled here, so that webpack's memory is not counted as the server's.
    const bundle = await (this.bundle ??= this.bundleSkills());
    const database = this.options.postgres ? { SPARC_DATABASE_URL: await this.newDatabase() } : {};
    const server = await this.launch(
      serverNamed('sparc', bundle, model),
      this.folder(closers),
      database,
      closers,
    );
    await server.client.healthy();
    return server;
  }

  /** The built server, exactly as it ships. */
  startBuilt(dataDir: string, settings: Environment = {}): Promise<Server> {
    return this.launch([require.resolve('#dist/src/main.js')], dataDir, settings);
  }

  startPeer(name: 'sdk' | 'bare-worker', ...args: string[]): Promise<Server> {
    return this.launch(serverNamed(name, ...args), this.folder());
  }

  folder(closers = this.rowClosers): string {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'sparc-bench-')));
    closers.push(async () => {
      await endLeftoverServer(serverFiles(folder));
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    });
    return folder;
  }

  atEndOfRow(closer: Closer): void {
    this.rowClosers.push(closer);
  }

  endRow(): Promise<void> {
    return closeAll(this.rowClosers);
  }

  async close(): Promise<void> {
    await this.endRow();
    await closeAll(this.runClosers);
  }

  private async newDatabase(): Promise<string> {
    this.postgres ??= startPostgres({ fsync: true }).then((postgres) => {
      this.runClosers.unshift(() => postgres.stop());
      return postgres;
    });
    return (await this.postgres).createDatabase();
  }

  private async bundleSkills(): Promise<string> {
    const { bundleWorkflows } = built<typeof import('../../src/temporal/workflow-bundle')>(
      'temporal/workflow-bundle',
    );
    const path = join(this.folder(this.runClosers), 'bundle.js');
    writeFileSync(path, await bundleWorkflows(join(__dirname, 'workflows', 'skills.ts')));
    return path;
  }

  private async launch(
    args: string[],
    dataDir: string,
    settings: Environment = {},
    closers = this.rowClosers,
  ): Promise<Server> {
    const { PATH, HOME, XDG_CACHE_HOME, SPARC_CACHE_DIR, SPARC_TEMPORAL_CLI } = process.env;
    const { profiles } = this.options;
    const flags = profiles ? ['--cpu-prof', `--cpu-prof-dir=${profiles}`] : [];
    const server = new ServerProcess([...flags, ...args], dataDir, {
      ...{ PATH, HOME, XDG_CACHE_HOME, SPARC_CACHE_DIR, SPARC_TEMPORAL_CLI },
      ...{ PORT: '0', SPARC_TEMPORAL_PORT: '0', SPARC_TEMPORAL_UI_PORT: '0' },
      ...(await this.model()).env,
      NODE_ENV: 'production',
      SPARC_DATA_DIR: dataDir,
      ...settings,
    });
    closers.push(() => server.stop());
    return { process: server, client: new A2AClient(await server.listening), dataDir };
  }
}

function serverNamed(name: string, ...args: string[]): string[] {
  return [join(__dirname, '..', 'run.js'), 'performance/servers', name, ...args];
}

async function closeAll(closers: Closer[]): Promise<void> {
  for (let close = closers.pop(); close; close = closers.pop()) await close();
}
