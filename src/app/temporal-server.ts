import { setTimeout as sleep } from 'node:timers/promises';
import type { Closers } from './closers';
import type { Config } from '../config';
import {
  claimDataFolder,
  DataFolderBusyError,
  findOwner,
  type DataFolderClaim,
} from './data-folder';
import type { ProgressListener } from '../domain/ports/health';
import type { Logger } from '../domain/ports/logger';
import type { TemporalSettings } from '../temporal';
import { startEmbeddedTemporal } from '../temporal/embedded';

interface Start {
  closers: Closers;
  logger: Logger;
  onProgress: ProgressListener;
  signal?: AbortSignal;
  onSpawn?: () => void;
}

export interface TemporalServer {
  settings: TemporalSettings;
  claim?: DataFolderClaim;
}

/**
 * Decides which Temporal server this process uses: the one in the settings, one that it starts as
 * the data folder's owner, or that of the owner, when one of the two is just a worker.
 */
export async function obtainTemporalServer(
  config: Config,
  { closers, ...start }: Start,
): Promise<TemporalServer> {
  const { embedded, address, ...common } = config.temporal;
  const { dataDir, cacheDir, searchPath, role } = config;
  const claimFolder = (): DataFolderClaim | undefined => {
    try {
      return closers.add(claimDataFolder(dataDir, role, config.chosen), (claim) => claim.release());
    } catch (error) {
      if (error instanceof DataFolderBusyError) return undefined;
      throw error;
    }
  };

  if (address !== undefined) {
    // Here the claim only lets commands find this server, and SQLite is the only use of the folder.
    const isFindable = role !== 'worker' && config.database.url === undefined;
    return { settings: { ...common, address }, claim: isFindable ? claimFolder() : undefined };
  }

  const settingsFor = (server: { address: string; uiUrl: string }): TemporalSettings => ({
    ...common,
    address: server.address,
    uiUrl: common.uiUrl ?? server.uiUrl,
  });
  for (let round = 0; ; round++) {
    const claim = claimFolder();
    if (claim) {
      const options = {
        ...embedded,
        ...start,
        dataDir,
        cacheDir,
        searchPath,
        namespace: common.namespace,
      };
      const server = closers.add(await startEmbeddedTemporal(options), (started) =>
        started.close(),
      );
      const { uiUrl, whyOpen } = server;
      claim.announce({ temporal: { address: server.address, uiUrl, whyOpen } });
      return { settings: settingsFor(server), claim };
    }
    const owner = findOwner(dataDir);
    const mayShare = role === 'worker' || owner?.role === 'worker';
    if (mayShare && owner?.temporal) return { settings: settingsFor(owner.temporal) };
    // An owner that serves without an embedded server has none to share.
    if (!mayShare || owner?.url) throw new DataFolderBusyError(dataDir, owner);
    if (round === 0) start.onProgress({ label: `Waiting for the Temporal server of ${dataDir}` });
    await sleep(250, undefined, { signal: start.signal });
  }
}
