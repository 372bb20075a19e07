import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

// A process may end between any two reads.
const read = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');
const numbers = (text: string): number[] => text.split(/\s+/).filter(Boolean).map(Number);
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

async function treeKilobytes(pid: number): Promise<number> {
  const [status, threads] = await Promise.all([
    read(`/proc/${pid}/status`),
    readdir(`/proc/${pid}/task`).catch(() => []),
  ]);
  const lists = await Promise.all(threads.map((id) => read(`/proc/${pid}/task/${id}/children`)));
  const children = await Promise.all([...new Set(lists.flatMap(numbers))].map(treeKilobytes));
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
