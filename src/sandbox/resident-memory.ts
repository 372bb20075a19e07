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

/** /proc is in memory, so a trip through the thread pool would cost more than the read. */
function treeKilobytes(pid: number): number {
  const read = (name: string): string =>
    unlessGone(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'), '');
  const status = read('status');
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`), []);
  const lists = threads.map((id) => read(`task/${id}/children`));
  const children = [...new Set(lists.flatMap(numbers))].map(treeKilobytes);
  return Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0) + sum(children);
}

async function groupKilobytes(leader: number): Promise<number> {
  const listing = promisify(execFile)('/bin/ps', ['-o', 'rss=', '-g', String(leader)]);
  return listing.then(
    ({ stdout }) => sum(numbers(stdout)),
    () => 0,
  );
}

/** What the leader of a process group and all that it started hold in memory. */
export async function residentMegabytes(leader: number): Promise<number> {
  const measure = process.platform === 'linux' ? treeKilobytes : groupKilobytes;
  return (await measure(leader)) / 1024;
}
