import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';

const numbers = (text: string): number[] => text.split(/\s+/).filter(Boolean).map(Number);
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** A process may end between any two reads. */
function unlessGone<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

export interface ResourceUse {
  /** Resident memory. */
  megabytes: number;
  processes: number;
}

/** /proc is in memory, so a trip through the thread pool would cost more than the read. */
function kilobytesInTree(leader: number, mostProcesses: number): number[] {
  const sizes: number[] = [];
  const found = new Set([leader]);
  for (const pid of found) {
    const read = (name: string): string =>
      unlessGone(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'), '');
    sizes.push(Number(/^VmRSS:\s*(\d+)/m.exec(read('status'))?.[1] ?? 0));
    // A fork bomb grows faster than it can be walked.
    if (sizes.length > mostProcesses) break;
    for (const thread of unlessGone(() => readdirSync(`/proc/${pid}/task`), [])) {
      for (const child of numbers(read(`task/${thread}/children`))) found.add(child);
    }
  }
  return sizes;
}

async function kilobytesInGroup(leader: number): Promise<number[]> {
  const listing = promisify(execFile)('/bin/ps', ['-o', 'rss=', '-g', String(leader)]);
  return listing.then(
    ({ stdout }) => numbers(stdout),
    () => [],
  );
}

/** Of the leader of a process group and all that it started. Counting stops past `mostProcesses`. */
export async function usageOf(leader: number, mostProcesses: number): Promise<ResourceUse> {
  const measure = process.platform === 'linux' ? kilobytesInTree : kilobytesInGroup;
  const sizes = await measure(leader, mostProcesses);
  return { megabytes: sum(sizes) / 1024, processes: sizes.length };
}
