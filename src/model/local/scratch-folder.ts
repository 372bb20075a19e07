import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../failure';

/** Makes a private folder for this process, and removes those that killed processes left. */
export async function makeScratchFolder(cacheDir: string): Promise<string> {
  const parent = join(cacheDir, 'prompts');
  try {
    await mkdir(parent, { recursive: true });
    for (const name of await readdir(parent)) {
      if (hasEnded(parseInt(name, 10)))
        await rm(join(parent, name), { recursive: true, force: true });
    }
    return await mkdtemp(join(parent, `${process.pid}-`));
  } catch {
    // A cache that was baked into an image may be read-only.
    return mkdtemp(join(tmpdir(), 'sparc-prompts-'));
  }
}

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}
