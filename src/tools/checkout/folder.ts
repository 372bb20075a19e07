import {
  chmodSync,
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { posix } from 'node:path';
import { foldersOf, linkStaysInside, pathProblem, shown } from '../../workspace/paths';
import type { Entry } from '../../workspace/tree';
import { ToolFault } from '../result';

const INSIDE = /^\/workspace(?:\/|$)/;
const MOST_LINKS = 40;

/**
 * The host's side of a checkout. Commands may have left anything in it, so the system is never
 * let follow a link. Calls are synchronous: the thread pool costs more than they do.
 */
export class Folder {
  constructor(readonly root: string) {}

  /** Gives the owner back the right to read and enter what a command has locked. */
  stat(path: string): Stats | undefined {
    const place = `${this.root}/${path}`;
    const found = lstatSync(place, { throwIfNoEntry: false });
    const needed = found?.isDirectory() ? 0o700 : found?.isFile() ? 0o400 : 0;
    if (!found || (found.mode & needed) === needed) return found;
    chmodSync(place, found.mode | needed);
    return lstatSync(place);
  }

  /** A path as a model gives it, as one from the root that passes through no link. */
  resolve(given: string): string {
    const refuse = (why: string): ToolFault => new ToolFault(`The path ${shown(given)} ${why}.`);
    const stepsOf = (path: string): string[] => {
      if (path.startsWith('/') && !INSIDE.test(path)) throw refuse('leads out of the workspace');
      return path.replace(INSIDE, '').split('/').reverse();
    };
    let real: string[] = [];
    let links = 0;
    for (const ahead = stepsOf(given); ahead.length > 0;) {
      const name = ahead.pop() as string;
      if (name === '' || name === '.') continue;
      if (name === '..') {
        if (real.pop() === undefined) throw refuse('leads out of the workspace');
        continue;
      }
      const path = [...real, name].join('/');
      const problem = pathProblem(path);
      if (problem) throw refuse(problem);
      const parent = this.stat(real.join('/'));
      if (parent && !parent.isDirectory()) throw refuse('lies under a file');
      if (this.stat(path)?.isSymbolicLink()) {
        if (++links > MOST_LINKS) throw refuse('is a loop of links');
        const target = readlinkSync(`${this.root}/${path}`);
        if (target.startsWith('/')) real = [];
        ahead.push(...stepsOf(target));
      } else real.push(name);
    }
    if (real.length === 0) throw refuse('names no file');
    return real.join('/');
  }

  /** For a file or a link whose way holds no link. */
  read(path: string, found: Stats): Entry {
    const place = `${this.root}/${path}`;
    if (found.isSymbolicLink()) return { kind: 'symlink', bytes: readlinkSync(place, 'buffer') };
    const file = openSync(place, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      if (readlinkSync(`/proc/self/fd/${file}`) !== place) throw new Error('a file has moved.');
      return { kind: found.mode & 0o100 ? 'executable' : 'file', bytes: readFileSync(file) };
    } finally {
      closeSync(file);
    }
  }

  /** Whatever stands in the file's way is removed. */
  write(path: string, { kind, bytes }: Entry): void {
    for (const folder of [...foldersOf(path)].reverse()) {
      if (this.stat(folder)?.isDirectory()) continue;
      rmSync(`${this.root}/${folder}`, { force: true });
      mkdirSync(`${this.root}/${folder}`);
    }
    const place = `${this.root}/${path}`;
    const before = this.stat(path);
    rmSync(place, { recursive: true, force: true });
    if (kind === 'symlink') {
      if (linkStaysInside(path, String(bytes))) symlinkSync(bytes, place);
      return;
    }
    const mode = kind === 'file' ? 0o644 : 0o755;
    const keepsMode = before && before.isFile() && (before.mode & 0o100) === (mode & 0o100);
    writeFileSync(place, bytes, { flag: 'wx', mode: keepsMode ? before.mode & 0o777 : mode });
  }

  /** Also removes the folders that this leaves empty, as a new checkout would not have them. */
  remove(path: string): void {
    const folders = [...foldersOf(path)];
    if (![...folders].reverse().every((folder) => this.stat(folder)?.isDirectory())) return;
    rmSync(posix.join(this.root, path), { recursive: true, force: true });
    for (const folder of folders) {
      if (readdirSync(`${this.root}/${folder}`).length > 0) return;
      rmdirSync(`${this.root}/${folder}`);
    }
  }
}
