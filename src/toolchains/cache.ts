import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir, mkdtemp, readdir, realpath, rename, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { UnavailableError } from '../domain/errors';
import { abandonedIn, ownPrefix } from '../scratch';
import { Slots } from '../sandbox/slots';

const UNUSED_MS = 30 * 24 * 60 * 60_000;

/** Finished installs by the hash of what they were made from, and folders for work under way. */
export class Cache {
  private readonly turns = new Map<string, { slot: Slots; users: number }>();
  private readonly entries: string;
  private readonly scratches: string;

  constructor(cacheDir: string) {
    this.entries = join(cacheDir, 'repo-tests', 'installed');
    this.scratches = join(cacheDir, 'repo-tests', 'scratch');
  }

  /** Runs `job` in a new private folder, and removes the folder whatever happens. */
  async inScratch<T>(job: (folder: string) => Promise<T>): Promise<T> {
    let folder: string;
    try {
      await mkdir(this.scratches, { recursive: true });
      folder = await mkdtemp(join(await realpath(this.scratches), ownPrefix('run-')));
    } catch (cause) {
      const reason = (cause as NodeJS.ErrnoException).code ?? 'unknown error';
      const cure = 'Free some space, or set SPARC_CACHE_DIR to a writable folder.';
      throw new UnavailableError('sandbox', `Cannot make a folder (${reason}). ${cure}`, { cause });
    }
    try {
      return await job(folder);
    } finally {
      await remove(folder);
    }
  }

  /** `fill` is called only if the entry is missing. An entry appears whole or not at all. */
  async entry(
    inputs: unknown,
    signal: AbortSignal,
    fill: (folder: string, scratch: string) => Promise<void>,
  ): Promise<{ folder: string; reused: boolean }> {
    const key = createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
    const folder = join(this.entries, key);
    const turn = this.turns.get(key) ?? { slot: new Slots(1), users: 0 };
    this.turns.set(key, turn);
    turn.users++;
    try {
      return await turn.slot.use(signal, async () => {
        const reused = existsSync(folder);
        if (!reused) await this.inScratch((scratch) => this.publish(folder, scratch, fill));
        // The cache may be read-only, as in an image; then nothing is swept either.
        await utimes(folder, new Date(), new Date()).catch(() => undefined);
        return { folder, reused };
      });
    } finally {
      if (--turn.users === 0) this.turns.delete(key);
    }
  }

  /** Removes entries unused for a month, and what killed workers left behind. */
  async sweep(longestJobMs: number): Promise<void> {
    for (const path of await abandonedIn(this.scratches, longestJobMs)) await remove(path);
    for (const path of await olderThan(this.entries, UNUSED_MS)) {
      // Moved first, so that nobody finds half of an entry.
      await this.inScratch((scratch) => rename(path, join(scratch, randomUUID())));
    }
  }

  private async publish(
    folder: string,
    scratch: string,
    fill: (folder: string, scratch: string) => Promise<void>,
  ): Promise<void> {
    const draft = join(scratch, 'draft');
    await mkdir(draft);
    await fill(draft, scratch);
    await mkdir(this.entries, { recursive: true });
    await rename(draft, folder).catch((error: unknown) => {
      const anotherWorkerWasFirst = existsSync(folder);
      if (!anotherWorkerWasFirst) throw error;
    });
  }
}

async function olderThan(folder: string, ageMs: number): Promise<string[]> {
  const paths = (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
  const found = await Promise.all(paths.map((path) => lstat(path).catch(() => undefined)));
  return paths.filter((_, at) => Date.now() - (found[at]?.mtimeMs ?? Infinity) > ageMs);
}

async function remove(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(async () => {
    // Tests leave read-only folders, and paths too long for Node. Neither tool follows links.
    await promisify(execFile)('chmod', ['-R', 'u+rwx', folder]).catch(() => undefined);
    await promisify(execFile)('rm', ['-rf', folder]);
  });
}
