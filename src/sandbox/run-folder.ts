import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UnavailableError } from '../domain/errors';
import { abandonedIn, fullDiskError, isOnFullDisk, ownPrefix } from '../scratch';

const PREFIX = 'sparc-run-';
const STALE_MARGIN_MS = 10 * 60_000;

/** The code that runs inside the sandbox ships as plain files beside package.json. */
export function runnerFolder(name: 'deno' | 'python' | 'repo'): string {
  return join(dirname(require.resolve('#package.json')), 'runners', name);
}

/** Runs `job` in a new private folder, and removes the folder whatever happens. */
export async function inRunFolder<T>(
  tempDir: string,
  job: (folder: string) => Promise<T>,
): Promise<T> {
  let folder: string;
  try {
    await mkdir(tempDir, { recursive: true });
    folder = await mkdtemp(join(await realpath(tempDir), ownPrefix(PREFIX)));
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code ?? 'unknown error';
    const cure = 'Free some space, or set TMPDIR to a writable folder.';
    throw new UnavailableError('sandbox', `Cannot make a temporary folder (${reason}). ${cure}`, {
      cause,
    });
  }
  try {
    const result = await job(folder);
    // What failed for want of room says nothing about the code.
    if (await isOnFullDisk(folder)) throw fullDiskError();
    return result;
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export async function writeFiles(folder: string, files: Record<string, string>): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  }
}

/** Removes the folders that killed workers left behind. */
export async function removeStaleRunFolders(tempDir: string, timeLimitMs: number): Promise<void> {
  for (const path of await abandonedIn(tempDir, timeLimitMs + STALE_MARGIN_MS, PREFIX)) {
    await rm(path, { recursive: true, force: true });
  }
}
