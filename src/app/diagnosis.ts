import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { agentSettingsOf } from './agent';
import { loadConfig, type Config } from '../config';
import { findOwner, findServer } from './data-folder';
import type { PartHealth } from '../domain/ports/health';
import { checkPort } from './listening';
import { createLogger } from './logging';
import { tryModel } from '../model/try-model';
import { createProjectRunner } from '../toolchains';
import { createSandbox } from '../sandbox';
import { DATABASE_FILE } from './services';
import { openStore } from '../store';
import { connectTemporal } from '../temporal';
import { findTemporalCli, recordedServerVersion } from '../temporal/embedded';
import { temporalHealth } from '../temporal/health';
import { OLDEST_NODE } from './version';
import { createWebhookSender } from '../webhooks';

export interface SetupFinding {
  name: string;
  /** A `note` does not stop a task: the first start mends it, or only some tasks need the part. */
  result: 'ok' | 'note' | 'wrong';
  /** What was found, and the cure. */
  detail: string;
}

type Outcome = Omit<SetupFinding, 'name'>;

const quiet = createLogger({ logLevel: 'silent', secrets: [] });

/** Checks all that a task needs. It downloads nothing, starts no server and makes one tiny model call. */
export async function diagnose(load: () => Config = loadConfig): Promise<SetupFinding[]> {
  const node = { name: 'Node', ...checkNode(process.versions.node) };
  let config: Config;
  try {
    config = load();
  } catch (error) {
    return [node, { name: 'Settings', result: 'wrong', detail: (error as Error).message }];
  }
  const checks = {
    Settings: Promise.resolve(config).then(checkSettings),
    Port: checkOwnPort(config),
    Temporal: checkTemporal(config),
    Database: checkDatabase(config),
    Model: tryModel(config.model, quiet),
  };
  const findings = await Promise.all([findingsOf(checks), diagnoseSandboxes(config)]);
  return [node, ...findings.flat()];
}

export function diagnoseSandboxes(config: Config): Promise<SetupFinding[]> {
  const sandbox = createSandbox(config.sandbox, quiet);
  const sandboxes = sandbox.health().finally(() => sandbox.close());
  return findingsOf({
    'TypeScript sandbox': sandboxes.then(({ deno }) => judged(deno)),
    'Python sandbox': sandboxes.then(({ python }) => judged(python, 'note')),
    'Repository sandbox': createProjectRunner(config.repoTests, quiet)
      .health()
      .then((health) => judged(health, 'note')),
  });
}

function findingsOf(checks: Record<string, Promise<Outcome>>): Promise<SetupFinding[]> {
  const findings = Object.entries(checks).map(([name, check]) =>
    check.then(
      (outcome): SetupFinding => ({ name, ...outcome }),
      (error: Error): SetupFinding => ({ name, result: 'wrong', detail: error.message }),
    ),
  );
  return Promise.all(findings);
}

function judged({ ok, detail }: PartHealth, otherwise: Outcome['result'] = 'wrong'): Outcome {
  return { result: ok ? 'ok' : otherwise, detail };
}

function checkNode(version: string): Outcome {
  const ok = version.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0;
  return judged({
    ok,
    detail: ok ? version : `${version} is too old. Install Node ${OLDEST_NODE} or later.`,
  });
}

function checkSettings(config: Config): Outcome {
  agentSettingsOf(config);
  createWebhookSender(config.webhooks).close();
  const unknown = config.unknownVariables.join(', ');
  const detail = unknown
    ? `Not settings, and ignored: ${unknown}. Check the spelling.`
    : 'All are valid.';
  return judged({ ok: !unknown, detail }, 'note');
}

async function checkOwnPort(config: Config): Promise<Outcome> {
  const server = await findServer(config.dataDir);
  if (server) return { result: 'ok', detail: `This data folder is served at ${server.url}.` };
  // `sparc run` takes any free port, so only `sparc serve` would be stopped.
  return checkPort(config).then(
    () => ({ result: 'ok', detail: `${config.port} is free.` }),
    (error: Error) => ({ result: 'note', detail: error.message }),
  );
}

async function checkTemporal({
  temporal,
  dataDir,
  cacheDir,
  searchPath,
}: Config): Promise<Outcome> {
  const address = temporal.address ?? findOwner(dataDir)?.temporal?.address;
  if (address) {
    const connection = connectTemporal({ ...temporal, address });
    const health = await temporalHealth(connection).finally(() => connection.close());
    return judged(health.temporal);
  }
  const dataVersion = recordedServerVersion(dataDir);
  const cli = await findTemporalCli({ ...temporal.embedded, cacheDir, searchPath, dataVersion });
  if (cli)
    return { result: 'ok', detail: `Embedded server ${cli.serverVersion}, from ${cli.path}.` };
  return {
    result: 'note',
    detail:
      'The Temporal CLI is not installed yet. The first start gets it, or set SPARC_TEMPORAL_CLI.',
  };
}

async function checkDatabase({ database, dataDir }: Config): Promise<Outcome> {
  const file = join(dataDir, DATABASE_FILE);
  const isNew = !database.url && !existsSync(file);
  if (isNew && !canCreate(dataDir)) {
    const detail = `Cannot write to ${dataDir}. Set SPARC_DATA_DIR to a folder that you can write to.`;
    return { result: 'wrong', detail };
  }
  // A database in memory shows that the driver loads, and leaves no folder behind.
  const store = await openStore({
    url: database.url,
    file: isNew ? ':memory:' : file,
    logger: quiet,
  });
  const health = await store.health().finally(() => store.close());
  return judged(
    isNew && health.ok ? { ok: true, detail: `SQLite, to be created at ${file}.` } : health,
  );
}

function canCreate(folder: string): boolean {
  if (!existsSync(folder)) return dirname(folder) !== folder && canCreate(dirname(folder));
  try {
    accessSync(folder, constants.W_OK);
    return statSync(folder).isDirectory();
  } catch {
    return false;
  }
}
