import { posix } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { PermanentError } from '../domain/errors';
import type { TextEdits } from '../domain/ports/repo';
import { foldersOf, pathProblem, shown } from './paths';
import { MIB } from './settings';
import { decodeFile, encodeFile, keepingLineEnds, usualEnding, withLineEnds } from './text-file';
import { byPath, type Edits, type Entry, type Tree } from './tree';

const NEIGHBOURS_ASKED = 9;
// A file's lines are compared in one go, and at these sizes that holds the event loop for a second.
const MOST_LINES = 200_000;
const LARGEST_MIB = 16;

/** Turns texts into bytes, in the order of their paths. Its errors are fit to show to a model. */
export async function editsOf(tree: Tree, changes: TextEdits): Promise<Edits> {
  const edits = new Map<string, Entry | null>();
  let claimPlace: ((path: string) => void) | undefined;
  for (const [path, text] of Object.entries(changes).sort(byPath)) {
    const problem = pathProblem(path);
    if (problem) throw refusal(path, `the path ${problem}`);
    const before = tree.get(path);
    if (text === null) {
      if (before) edits.set(path, null);
    } else if (before) {
      checkSize(path, before.bytes);
      const bytes = changedBytes(path, before, text);
      if (!bytes.equals(before.bytes)) edits.set(path, { ...before, bytes });
    } else {
      (claimPlace ??= placeKeeper(tree))(path);
      const bytes = Buffer.from(withLineEnds(text, endingAround(tree, path)));
      edits.set(path, { kind: 'file', bytes });
    }
    await nextTurn();
  }
  return edits;
}

function refusal(path: string, why: string): PermanentError {
  return new PermanentError(`Cannot change ${shown(path)}: ${why}.`);
}

function checkSize(path: string, bytes: Buffer): void {
  if (bytes.length > LARGEST_MIB * MIB) throw refusal(path, `it is over ${LARGEST_MIB} MiB`);
  let lines = 0;
  for (let end = bytes.indexOf(0x0a); end >= 0; end = bytes.indexOf(0x0a, end + 1)) {
    if (++lines > MOST_LINES) throw refusal(path, `it has over ${MOST_LINES} lines`);
  }
}

function changedBytes(path: string, { kind, bytes }: Entry, text: string): Buffer {
  if (kind === 'symlink') throw refusal(path, 'it is a link. Change the file that it leads to');
  const file = decodeFile(bytes);
  if (!file) throw refusal(path, 'it is a binary file');
  const edited = { ...file, text: keepingLineEnds(file.text, text.replace(/\p{Cs}/gu, '\ufffd')) };
  const stranger = file.encoding === 'latin1' && /[^\0-\xff]/u.exec(edited.text)?.[0];
  if (stranger) throw refusal(path, `it is in Latin-1, which has no "${stranger}". Use an escape`);
  return encodeFile(edited);
}

/** Gives a function that admits a new file if it collides with nothing, on any file system. */
function placeKeeper(tree: Tree): (path: string) => void {
  const folded = (path: string): string => path.normalize('NFC').toLowerCase();
  const taken = new Map<string, { path: string; isFolder: boolean }>();
  const folders = new Set<string>();
  const take = (path: string): void => {
    taken.set(folded(path), { path, isFolder: false });
    for (const folder of foldersOf(path)) {
      if (folders.has(folder)) break;
      folders.add(folder);
      taken.set(folded(folder), { path: folder, isFolder: true });
    }
  };
  for (const path of tree.keys()) take(path);

  return (path) => {
    for (const place of [path, ...foldersOf(path)]) {
      if (place !== path && folders.has(place)) break;
      const other = taken.get(folded(place));
      if (!other) continue;
      if (other.path !== place)
        throw refusal(path, `the repository spells it ${shown(other.path)}`);
      if (other.isFolder) throw refusal(path, 'it is a folder');
      throw refusal(path, `${shown(place)} is a file or a link, not a folder`);
    }
    take(path);
  };
}

/** A new file ends its lines as most files of its type do, those of its own folder first. */
function endingAround(tree: Tree, path: string): '\n' | '\r\n' {
  const { dir, ext } = posix.parse(path);
  const alike = [...tree.keys()].filter((other) => ext !== '' && other.endsWith(ext));
  const near = alike.filter((other) => posix.parse(other).dir === dir);
  const asked = (near.length > 0 ? near : alike).slice(0, NEIGHBOURS_ASKED);
  const crlf = asked.filter(
    (other) => usualEnding(tree.get(other)?.bytes.toString('latin1', 0, 4096) ?? '') === '\r\n',
  );
  return 2 * crlf.length > asked.length ? '\r\n' : '\n';
}
