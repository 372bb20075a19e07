import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ModelBusyError } from '../../domain/errors';
import { codeOf } from '../failure';
import type { Job } from './download';
import { loadLockLibrary } from './lock-library';

const STALE_MS = 10_000;
const POLL_MS = 250;

/** Makes `path` unless it exists. Of several processes, one does the work and the others wait. */
export async function makeOnce(
  path: string,
  job: Job,
  make: (job: Job) => Promise<void>,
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
  job: Job,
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
