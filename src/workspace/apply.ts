import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join, posix } from 'node:path';
import { PermanentError } from '../domain/errors';
import {
  beginJournal,
  markReady,
  recoverApply,
  settle,
  stateOf,
  type ApplyStep,
} from './apply-journal';
import { readPatch } from './patch';
import { foldersOf, shown } from './paths';
import type { RepoSettings } from './settings';
import type { Edits, Entry, Tree } from './tree';
import { kindOf, readEntry, statsWithin } from './working-tree';

/**
 * Applies all of a patch or none, and gives its paths. `git apply` removes every file before it
 * writes any, so git only works out the new bytes. Each is written beside its file and renamed
 * over it, under a journal. The folder's own `.git` is not read.
 */
export async function applyToFolder(
  root: string,
  patch: Uint8Array,
  settings: RepoSettings,
): Promise<string[]> {
  recoverApply(root);
  let before: Tree = new Map();
  const edits = await readPatch(patch, (paths) => (before = readFiles(root, paths)), settings);

  // Nothing below waits, so Ctrl-C takes effect only once the tree is whole.
  const id = randomBytes(4).toString('hex');
  const steps = [...edits].map(([path, after], index): ApplyStep => {
    const folder = writableFolderOf(root, path, edits);
    const staged = after ? posix.join(folder, `.sparc-new-${id}-${index}`) : undefined;
    return { path, staged, before: stateOf(before.get(path)) };
  });
  beginJournal(root, steps);
  try {
    for (const { path, staged } of steps) {
      const after = edits.get(path);
      if (after && staged) stage(join(root, staged), after, statsWithin(root)(path));
    }
    const now = readFiles(root, [...edits.keys()]);
    const moved = steps.find(({ path, before }) => stateOf(now.get(path)) !== before);
    if (moved) throw new PermanentError(`${shown(moved.path)} was edited just now.`);
    markReady(root);
  } catch (error) {
    settle(root, { steps, isReady: false });
    throw error;
  }
  const { skipped } = settle(root, { steps, isReady: true });
  return [...edits.keys()].filter((path) => !skipped.includes(path));
}

function readFiles(root: string, paths: string[]): Tree {
  const statOf = statsWithin(root);
  const files = new Map<string, Entry>();
  for (const path of paths) {
    const stats = statOf(path);
    if (stats?.isFile() || stats?.isSymbolicLink()) {
      files.set(path, readEntry(root, path, kindOf(stats)));
    }
  }
  return files;
}

/** The nearest folder that exists around a path. Throws if the path could not be written. */
function writableFolderOf(root: string, path: string, edits: Edits): string {
  const statOf = statsWithin(root);
  const goes = (place: string): boolean => edits.get(place) === null;
  const isEmptied = (folder: string): boolean => {
    const inside = fs.readdirSync(join(root, folder)).map((name) => `${folder}/${name}`);
    const leaves = (place: string): boolean =>
      statOf(place)?.isDirectory() ? isEmptied(place) : goes(place);
    return inside.length > 0 && inside.every(leaves);
  };
  if (statOf(path)?.isDirectory() && !isEmptied(path)) {
    throw new PermanentError(`${shown(path)} is a folder.`);
  }
  const around = [...foldersOf(path)];
  const blocker = around.find((it) => statOf(it)?.isDirectory() === false && !goes(it));
  if (blocker) {
    throw new PermanentError(`${shown(path)} lies under ${shown(blocker)}, a file or a link.`);
  }
  const folder = around.find((it) => statOf(it)?.isDirectory()) ?? '.';
  fs.accessSync(join(root, folder), fs.constants.W_OK);
  return folder;
}

function stage(place: string, { kind, bytes }: Entry, replaced: fs.Stats | undefined): void {
  if (kind === 'symlink') return fs.symlinkSync(bytes, place);
  const old = replaced?.isFile() ? replaced : undefined;
  const file = fs.openSync(place, 'wx', old ? 0o600 : kind === 'executable' ? 0o777 : 0o666);
  try {
    fs.writeFileSync(file, bytes);
    if (old) {
      keepOwner(file, old);
      fs.fchmodSync(file, modeAfter(old, kind));
    }
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

function keepOwner(file: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(file, process.getuid?.() === 0 ? uid : -1, gid);
  } catch {
    // The user is not in the old file's group.
  }
}

/** The file's own permissions. If it becomes executable, it does so for those who may read it. */
function modeAfter(old: fs.Stats, kind: Entry['kind']): number {
  const mode = old.mode & 0o7777;
  if (kindOf(old) === kind) return mode;
  return kind === 'executable' ? mode | 0o100 | ((mode & 0o444) >> 2) : mode & ~0o111;
}
