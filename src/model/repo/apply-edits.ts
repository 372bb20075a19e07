import type { Files, TextEdits } from '../../domain/ports/repo';
import type { RepoSecrets } from '../../domain/ports/secrets';
import { overlay } from '../../domain/repo/paths';
import { oneLine } from '../../domain/repo/source-text';
import {
  elisionIn,
  losesMostLines,
  lostParts,
  namedPartsOf,
  type NamedPart,
} from '../reading/losses';
import type { FileEdit } from './read-edits';
import { isBlockMarker, type Replacement } from './replacements';

/** A longer file is only ever edited by search and replace. */
export const MOST_REWRITTEN_LINES = 300;

const USE_BLOCKS = 'so change it with SEARCH and REPLACE blocks';
const MOST_NAMED = 6;

/** What a reply's edits are laid over, as its model saw it. */
export interface EditedFiles {
  repo: Files;
  secrets: RepoSecrets;
  /** The frozen tests and the changes so far. */
  start: TextEdits;
  /** The files that the prompt showed uncut. */
  seenWhole: Set<string>;
  /** All that the caller asked for. */
  request: string;
}

export interface Applied {
  changes: TextEdits;
  problem?: string;
  /** A file that the reply would overwrite without having seen it. */
  unseen?: string;
}

const indentOf = (line = ''): string => /^[ \t]*/.exec(line)?.[0] ?? '';

/** The one place where the lines stand: exactly, or else apart from the spaces around them. */
function replaceOnce(text: string, { search, replace }: Replacement): string | { problem: string } {
  if (!search.trim()) return `${text}${text && !text.endsWith('\n') ? '\n' : ''}${replace}`;
  const lines = text.split('\n');
  // What follows the last line end is no blank line.
  const ended = text.endsWith('\n') ? lines.slice(0, -1) : lines;
  const wanted = search.slice(0, -1).split('\n');
  const fresh = replace ? replace.slice(0, -1).split('\n') : [];
  const first = wanted.findIndex((line) => line.trim());
  const quoted = `"${oneLine(wanted[first] ?? '', 80)}"`;
  const ambiguous = { problem: `has the SEARCH text ${quoted} more than once; give more lines` };

  for (const tidy of [(line: string) => line, (line: string) => line.trim()]) {
    const [own, sought] = [ended.map(tidy), wanted.map(tidy)];
    const places = own.flatMap((_, at) => (sought.every((it, i) => own[at + i] === it) ? at : []));
    if (places.length > 1) return ambiguous;
    const [at] = places;
    if (at === undefined) continue;
    const [given, real] = [indentOf(wanted[first]), indentOf(lines[at + first])];
    const moved = fresh.map((line) =>
      line && line.startsWith(given) ? real + line.slice(given.length) : line,
    );
    return [...lines.slice(0, at), ...moved, ...lines.slice(at + wanted.length)].join('\n');
  }
  if (text.indexOf(search.trim()) !== text.lastIndexOf(search.trim())) return ambiguous;
  const pieces = text.split(search.trim());
  const [head = '', tail = ''] = pieces;
  // "x = 1" is not to be found in "max = 10".
  const splitsWord = [
    head.slice(-1) + search.trim()[0],
    search.trim().slice(-1) + tail.slice(0, 1),
  ].some((joint) => /^\w\w$/.test(joint));
  if (pieces.length === 2 && !splitsWord) return pieces.join(replace.trim());
  return { problem: `does not have the SEARCH text ${quoted}` };
}

/** What the reply's edits add to other files has moved there. */
async function partsMovedFrom(path: string, edits: FileEdit[], repo: Files): Promise<NamedPart[]> {
  const added = edits.map(async (edit) => {
    if (edit.path === path || 'deleted' in edit) return [];
    const text = 'whole' in edit ? edit.whole : edit.replacement.replace;
    const had = await namedPartsOf(edit.path, (await repo.readText(edit.path)) ?? '');
    return lostParts(await namedPartsOf(edit.path, text), had, '');
  });
  return (await Promise.all(added)).flat();
}

/** Why a file of the repository, now reading `text`, may not be replaced by `whole`. */
async function lossIn(
  { path, whole }: { path: string; whole: string },
  text: string,
  edits: FileEdit[],
  { repo, secrets, request }: EditedFiles,
): Promise<string | undefined> {
  const elision = elisionIn(text, whole);
  if (elision) return `the reply leaves out part of ${path} ("${elision}"), ${USE_BLOCKS}`;
  const original = await repo.readText(path);
  if (original === undefined) return undefined;
  if (whole.split('\n').some(isBlockMarker) && !text.split('\n').some(isBlockMarker)) {
    return `the fence of ${path} holds both a SEARCH block and other text`;
  }
  // The model may take back what it added itself.
  const own = new Set((await namedPartsOf(path, original)).map(({ fullName }) => fullName));
  const before = (await namedPartsOf(path, text)).filter(({ fullName }) => own.has(fullName));
  const after = [
    ...(await namedPartsOf(path, whole)),
    ...(await partsMovedFrom(path, edits, repo)),
  ];
  const lost = [
    ...lostParts(before, after, request).map(({ fullName }) => fullName),
    ...secrets.marksIn(text).filter((mark) => !whole.includes(mark)),
  ];
  if (lost.length === 0 && losesMostLines(path, text, whole)) lost.push('most of its lines');
  if (lost.length === 0) return undefined;
  return `the new ${path} loses ${lost.slice(0, MOST_NAMED).join(', ')}; keep all that is there, or remove it with a SEARCH and REPLACE block`;
}

/** Lays a reply's edits over the files: all of them, or with a problem, none. */
export async function applyFileEdits(files: EditedFiles, edits: FileEdit[]): Promise<Applied> {
  const { repo, secrets, start, seenWhole } = files;
  const changes = new Map(Object.entries(start));
  const inBase = new Set(repo.files.map(({ path }) => path));
  const refuse = (problem: string, unseen?: string): Applied => ({
    changes: start,
    problem,
    unseen,
  });
  for (const edit of edits) {
    const { path } = edit;
    if (secrets.hiddenFiles.has(path)) {
      return refuse(`${path} holds credentials, and is not yours to change; say what it needs`);
    }
    const text = await overlay(repo, Object.fromEntries(changes)).readText(path);
    if ('deleted' in edit) {
      if (inBase.has(path)) changes.set(path, null);
      else if (!changes.delete(path)) return refuse(`there is no file ${path} to delete`);
      continue;
    }
    if (text === undefined && inBase.has(path) && !changes.has(path)) {
      return refuse(`${path} is a link or no text file, and cannot be edited`);
    }
    let result: string | { problem: string };
    if ('replacement' in edit) {
      const elision = elisionIn(edit.replacement.search, edit.replacement.replace);
      if (elision) return refuse(`the reply leaves out part of ${path} ("${elision}")`);
      result = replaceOnce(text ?? '', edit.replacement);
    } else if (text === undefined) result = edit.whole;
    else if (text.trimEnd() === edit.whole.trimEnd()) result = text;
    else {
      if (inBase.has(path) && text.split('\n').length > MOST_REWRITTEN_LINES) {
        return refuse(`${path} is long, ${USE_BLOCKS}`);
      }
      if (inBase.has(path) && !seenWhole.has(path)) {
        return refuse(`${path} was not shown whole, ${USE_BLOCKS}`, path);
      }
      const loss = await lossIn(edit, text, edits, files);
      if (loss) return refuse(loss);
      result = edit.whole;
    }
    if (typeof result !== 'string') return refuse(`${path} ${result.problem}`);
    if (result === (await repo.readText(path))) changes.delete(path);
    else changes.set(path, result);
  }
  return { changes: Object.fromEntries(changes) };
}
