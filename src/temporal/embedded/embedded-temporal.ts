import { chmodSync, existsSync, mkdirSync, realpathSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../domain/ports/logger';
import { endLeftoverServer, launchDevServer } from './dev-server';
import type { DevServer, DevServerLaunch } from './dev-server';
import { cachedPath, ensureTemporalCli, onPath } from './find-cli';
import type { CliSearch } from './find-cli';
import { choosePort, LOOPBACK } from './ports';
import { PrivateNetwork, whyNoPrivateNetwork } from './private-network';
import { recordedServerVersion, serverFiles, writeRecord } from './server-files';
import type { ServerFiles } from './server-files';

export interface EmbeddedTemporalOptions extends Omit<CliSearch, 'dataVersion'> {
  /** The caller must own this folder: a server found running on it is replaced. */
  dataDir: string;
  namespace: string;
  /** Absent: `DEFAULT_PORTS`, or free ports when those are taken. */
  port?: number;
  uiPort?: number;
  /** Admits no other user of this machine, where the system allows that. */
  isPrivate?: boolean;
  /** Called once the server's process exists, which is well before it serves. */
  onSpawn?: () => void;
  logger: Logger;
}

export interface EmbeddedTemporal {
  address: string;
  uiUrl: string;
  serverVersion: string;
  /** Why a server that was to be private is not. */
  whyOpen?: string;
  close(): Promise<void>;
}

export const DEFAULT_PORTS = { port: 7233, uiPort: 8233 };
const START_ATTEMPTS = 3;
const MAX_RESTART_DELAY_MS = 10_000;

/** Starts a file-backed Temporal server on loopback, and keeps it running until `close`. */
export async function startEmbeddedTemporal(
  options: EmbeddedTemporalOptions,
): Promise<EmbeddedTemporal> {
  const { logger, namespace } = options;
  mkdirSync(serverFiles(options.dataDir).folder, { recursive: true });
  const dataDir = realpathSync.native(options.dataDir);
  const files = serverFiles(dataDir);
  // The data folder may be one that the user made, and others can enter.
  if (options.isPrivate) chmodSync(files.folder, 0o700);
  if (await endLeftoverServer(files)) logger.info('Replacing a leftover Temporal server');

  const dataVersion = recordedServerVersion(dataDir);
  const [bwrap] = onPath('bwrap', options);
  const [cli, whyOpen] = await Promise.all([
    ensureTemporalCli({ ...options, dataVersion }),
    options.isPrivate ? whyNoPrivateNetwork(bwrap) : undefined,
  ]);
  options.onProgress?.({ label: 'Starting Temporal' });
  const isPrivate = options.isPrivate && bwrap && !whyOpen;
  const { launch, server } = await firstLaunch(
    {
      cliPath: cli.path,
      isOwnCli: cli.path === cachedPath(options),
      files,
      namespace,
      network: isPrivate ? new PrivateNetwork(bwrap) : undefined,
    },
    options,
    !dataVersion,
  );
  writeRecord(files.version, cli.serverVersion);

  const closing = new AbortController();
  const supervision = supervise(server, launch, logger, closing.signal);
  return {
    address: `${LOOPBACK}:${launch.port}`,
    uiUrl: `http://${LOOPBACK}:${launch.uiPort}`,
    serverVersion: cli.serverVersion,
    whyOpen,
    async close() {
      closing.abort();
      await supervision;
      launch.network?.close();
    },
  };
}

/** Another process may take a port between our check and the server's bind, so it tries again. */
async function firstLaunch(
  base: Omit<DevServerLaunch, 'port' | 'uiPort'>,
  { port, uiPort, signal, onSpawn }: EmbeddedTemporalOptions,
  isNew: boolean,
): Promise<{ launch: DevServerLaunch; server: DevServer }> {
  for (let attempt = 1; ; attempt++) {
    const usual = attempt === 1 ? DEFAULT_PORTS : { port: 0, uiPort: 0 };
    const launch = {
      ...base,
      port: await choosePort({ variable: 'SPARC_TEMPORAL_PORT', chosen: port, usual: usual.port }),
      uiPort: await choosePort({
        variable: 'SPARC_TEMPORAL_UI_PORT',
        chosen: uiPort,
        usual: usual.uiPort,
      }),
    };
    if (isNew) await setAsideUnfinished(base.files);
    try {
      await launch.network?.open([launch.port, launch.uiPort]);
      const starting = launchDevServer(launch, signal);
      onSpawn?.();
      return { launch, server: await starting };
    } catch (error) {
      launch.network?.close();
      if (attempt === START_ATTEMPTS || signal?.aborted) throw error;
    }
  }
}

/**
 * The server writes its schema only into a file that does not exist, so one whose first start was
 * cut short would never open. No version is recorded for such a file, and it never held a task.
 */
async function setAsideUnfinished({ database, version }: ServerFiles): Promise<void> {
  await rm(version, { force: true });
  for (const suffix of ['-wal', '-shm', '-journal', '']) {
    if (existsSync(database + suffix))
      await rename(database + suffix, `${database}.unfinished${suffix}`);
  }
}

/** Restarts on the same ports, where the clients will look for it. */
async function supervise(
  first: DevServer,
  launch: DevServerLaunch,
  logger: Logger,
  closing: AbortSignal,
): Promise<void> {
  const closed = new Promise<undefined>((resolve) =>
    closing.addEventListener('abort', () => resolve(undefined)),
  );
  let server: DevServer | undefined = first;
  while (server) {
    const cause = await Promise.race([server.ended, closed]);
    if (closing.aborted) return server.stop();
    logger.warn('The embedded Temporal server ended; starting it again', { cause });
    server = await relaunch(launch, logger, closing);
  }
}

async function relaunch(
  launch: DevServerLaunch,
  logger: Logger,
  closing: AbortSignal,
): Promise<DevServer | undefined> {
  for (let delay = 100; ; delay = Math.min(delay * 2, MAX_RESTART_DELAY_MS)) {
    try {
      await sleep(delay, undefined, { signal: closing });
      return await launchDevServer(launch, closing);
    } catch (error) {
      if (closing.aborted) return undefined;
      logger.error('Could not restart the embedded Temporal server', { error });
    }
  }
}
