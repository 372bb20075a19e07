// What the temporary folders of test runs, checkouts and git have in common.
import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { lstat, readdir, statfs } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';

/** With less room than this, a write may have failed. */
const LEAST_FREE_BYTES = 2 ** 20;
const OWNER = /([\da-f]{12})-(\d+)-\w{6}$/;

/** Where this process's id means what it says: containers that share a folder do not share ids. */
const ID_SPACE = ((): string | undefined => {
  try {
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8');
    const space = [hostname(), boot, readlinkSync('/proc/self/ns/pid')].join();
    return createHash('sha256').update(space).digest('hex').slice(0, 12);
  } catch {
    return undefined;
  }
})();

/** For `mkdtemp`: the start of a name that tells which process owns the folder. */
export function ownPrefix(prefix: string): string {
  return ID_SPACE ? `${prefix}${ID_SPACE}-${process.pid}-` : prefix;
}

/** This user's folders whose owner is known to be dead, or which nobody has touched for `ageMs`. */
export async function abandonedIn(parent: string, ageMs: number, prefix = ''): Promise<string[]> {
  const abandoned: string[] = [];
  for (const name of await readdir(parent).catch(() => [])) {
    if (!name.startsWith(prefix)) continue;
    const path = join(parent, name);
    const found = await lstat(path).catch(() => undefined);
    if (!found || found.uid !== (process.getuid?.() ?? found.uid)) continue;
    if (Date.now() - found.mtimeMs > ageMs || hasDeadOwner(name)) abandoned.push(path);
  }
  return abandoned;
}

function hasDeadOwner(name: string): boolean {
  const [, space, pid] = OWNER.exec(name) ?? [];
  if (space === undefined || space !== ID_SPACE) return false;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

export async function isOnFullDisk(folder: string): Promise<boolean> {
  const disk = await statfs(folder).catch(() => undefined);
  if (!disk) return false;
  // A file system that does not count blocks or files reports none of them.
  const lacksBytes = disk.blocks > 0 && disk.bavail * disk.bsize < LEAST_FREE_BYTES;
  return lacksBytes || (disk.files > 0 && disk.ffree === 0);
}

export async function freeBytesIn(folder: string): Promise<number> {
  const disk = await statfs(folder).catch(() => undefined);
  return disk ? disk.bavail * disk.bsize : 0;
}

/** As Node's own, for a write that failed in another program. */
export function fullDiskError(): Error {
  return Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
}
