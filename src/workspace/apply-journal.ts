import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { PermanentError } from '../domain/errors';
import { foldersOf } from './paths';
import type { Entry } from './tree';
import { kindOf, readEntry, statsWithin } from './working-tree';

/** In the working tree's root: a line of JSON, and a second line once every new file is on disk. */
export const JOURNAL = '.sparc-apply.json';
const READY = 'ready\n';
/** After this long, a process with the writer's id is taken for another one. */
const LONGEST_APPLY_MS = 120_000;

export interface ApplyStep {
  path: string;
  /** Where the new file waits. Absent for a deletion. */
  staged?: string;
  /** What was at the path, by `stateOf`. */
  before: string;
}

interface Journal {
  steps: ApplyStep[];
  isReady: boolean;
}

export interface Recovery {
  /** Whether the patch is applied now. Otherwise no file was changed. */
  finished: boolean;
  /** Files that someone edited in the meantime, which are left as they are. */
  skipped: string[];
}

/** Some files are new and some old. Each is whole, and the journal is kept. */
export class HalfAppliedError extends Error {
  override readonly name = 'HalfAppliedError';
}

export function stateOf(entry: Entry | undefined): string {
  return entry ? createHash('sha256').update(entry.bytes).digest('hex') : 'absent';
}

export function beginJournal(root: string, steps: ApplyStep[]): void {
  if (fs.lstatSync(join(root, JOURNAL), { throwIfNoEntry: false })) {
    throw new PermanentError(
      `Another command is applying a patch there, or ${JOURNAL} is in the way.`,
    );
  }
  const file = fs.openSync(join(root, JOURNAL), 'wx', 0o600);
  const inode = String(fs.fstatSync(file, { bigint: true }).ino);
  writeDurably(file, `${JSON.stringify({ inode, pid: process.pid, steps })}\n`);
}

export function markReady(root: string): void {
  writeDurably(fs.openSync(join(root, JOURNAL), 'a'), READY);
}

function writeDurably(file: number, text: string): void {
  try {
    fs.writeFileSync(file, text);
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

/** Finishes or undoes what a killed command left in this working tree, if anything. */
export function recoverApply(root: string): Recovery | undefined {
  const journal = abandonedJournal(join(root, JOURNAL));
  return journal && settle(root, journal);
}

/** One that came with a clone or an archive is not obeyed: it cannot name its own inode. */
function abandonedJournal(place: string): Journal | undefined {
  const stats = fs.lstatSync(place, { bigint: true, throwIfNoEntry: false });
  if (!stats?.isFile() || Number(stats.uid) !== (process.getuid?.() ?? 0)) return undefined;
  const text = fs.readFileSync(place, 'utf8');
  const own = `{"inode":"${stats.ino}",`;
  const end = text.indexOf('\n') + 1;
  if (!text.startsWith(own) && !(text === '' && (stats.mode & 0o077n) === 0n)) return undefined;
  // Cut short, so nothing was written after it.
  if (end === 0) return { steps: [], isReady: false };
  const { pid, steps } = JSON.parse(text.slice(0, end)) as { pid: number; steps: ApplyStep[] };
  const isRecent = Date.now() - Number(stats.mtimeMs) < LONGEST_APPLY_MS;
  if (isRecent && pid !== process.pid && isRunning(pid)) return undefined;
  return { steps, isReady: text.slice(end) === READY };
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Puts the new files in place if all were written, else removes them. It is safe to repeat. */
export function settle(root: string, { steps, isReady }: Journal): Recovery {
  const skipped: string[] = [];
  // Deletions go first, since a new file may take the place of a folder that they empty.
  const ordered = [...steps.filter((it) => !it.staged), ...steps.filter((it) => it.staged)];
  for (const step of isReady ? ordered : []) {
    try {
      if (!carryOut(root, step)) skipped.push(step.path);
    } catch (error) {
      throw new HalfAppliedError(
        `The patch is only partly applied in "${root}": ${(error as Error).message}. Each file is ` +
          'whole. Remove that cause, and the next sparc command there finishes it.',
      );
    }
  }
  for (const { staged } of steps) {
    if (staged && statsWithin(root)(staged)) fs.rmSync(join(root, staged));
  }
  fs.rmSync(join(root, JOURNAL), { force: true });
  return { finished: isReady, skipped };
}

/** False if the path no longer holds what the patch was applied to. */
function carryOut(root: string, { path, staged, before }: ApplyStep): boolean {
  const statOf = statsWithin(root);
  if (staged && !statOf(staged)) return true;
  const stats = statOf(path);
  const isFile = stats !== undefined && !stats.isDirectory();
  const now = stateOf(isFile ? readEntry(root, path, kindOf(stats)) : undefined);
  if (staged) {
    const isBlocked = [...foldersOf(path)].some((it) => statOf(it)?.isDirectory() === false);
    if (now !== before || isBlocked || stats?.isDirectory()) return false;
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.renameSync(join(root, staged), join(root, path));
    return true;
  }
  if (isFile && now !== before) return false;
  if (isFile) fs.unlinkSync(join(root, path));
  for (const folder of foldersOf(path)) {
    const place = join(root, folder);
    if (statOf(folder)?.isDirectory() && fs.readdirSync(place).length === 0) fs.rmdirSync(place);
  }
  return true;
}
