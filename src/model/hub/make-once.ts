import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { constants } from 'node:os';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as Lockfile from 'proper-lockfile';
import { ModelBusyError } from '../../domain/errors';
import { codeOf } from '../failure';
import type { DownloadCall } from './download';

const STALE_MS = 10_000;
const POLL_MS = 250;
const SIGNALS = Object.keys(constants.signals) as NodeJS.Signals[];

/** Makes `path` unless it exists. Of several processes, one does the work and the others wait. */
export async function makeOnce(
  path: string,
  job: DownloadCall,
  make: (job: DownloadCall) => Promise<void>,
): Promise<void> {
  if (existsSync(path)) return;
  await mkdir(dirname(path), { recursive: true });
  const lost = new AbortController();
  const release = await acquire(path, job, () =>
    lost.abort(new ModelBusyError(`Another process took over preparing ${basename(path)}.`)),
  );
  try {
    if (existsSync(path)) return;
    await make({ ...job, signal: AbortSignal.any([job.signal, lost.signal]) });
  } finally {
    if (!lost.signal.aborted) await release();
  }
}

async function acquire(
  path: string,
  job: DownloadCall,
  onCompromised: () => void,
): Promise<() => Promise<void>> {
  const { lock } = loadLockLibrary();
  for (let attempt = 0; ; attempt++) {
    try {
      return await lock(path, { realpath: false, stale: STALE_MS, update: 2000, onCompromised });
    } catch (error) {
      if (codeOf(error) !== 'ELOCKED') throw error;
    }
    if (attempt === 0) {
      job.onProgress({ label: `Waiting for another process to prepare ${basename(path)}` });
    }
    await sleep(POLL_MS, undefined, { signal: job.signal });
  }
}

/**
 * proper-lockfile listens for signals, and kills the process if it finds no other listener. Its
 * listeners must run first: by the last, a host's `process.once` is gone, and it would never drain.
 */
function loadLockLibrary(): typeof Lockfile {
  const hosts = new Set(SIGNALS.flatMap((name) => process.listeners(name)));
  const library = createRequire(__filename)('proper-lockfile') as typeof Lockfile;
  for (const name of SIGNALS) {
    const added = process.listeners(name).filter((listener) => !hosts.has(listener));
    for (const listener of added) process.off(name, listener).prependListener(name, listener);
  }
  return library;
}
