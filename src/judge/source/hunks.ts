import { structuredPatch } from 'diff';
import type { Workspace } from '../../domain/ports/repo';

/** Lines from `start` (the first is 1) on. With a `count` of 0, the place before that line. */
export interface Lines {
  start: number;
  count: number;
}

/** A run of lines that a change replaces, with no context around it. */
export interface Hunk {
  old: Lines;
  new: Lines;
}

/** A text file that a change touches. A file that is absent on one side is empty there. */
export interface EditedFile {
  path: string;
  before: string;
  after: string;
  hunks: Hunk[];
}

/** Comparing costs the square of this, so a file that differs by more lines is one hunk. */
const MOST_EDITS = 4000;

export const isWithin = ({ start, count }: Lines, line: number): boolean =>
  line >= start && line < start + count;

const wholeOf = (text: string): Lines => ({
  start: 1,
  count: text ? text.replace(/\n$/, '').split('\n').length : 0,
});

export function hunksBetween(before: string, after: string): Hunk[] {
  const options = { context: 0, maxEditLength: MOST_EDITS };
  const patch = before && after && structuredPatch('', '', before, after, '', '', options);
  if (!patch) return before === after ? [] : [{ old: wholeOf(before), new: wholeOf(after) }];
  return patch.hunks.map(({ oldStart, oldLines, newStart, newLines }) => ({
    old: { start: oldStart, count: oldLines },
    new: { start: newStart, count: newLines },
  }));
}

/**
 * The text files of `paths` as `change` leaves them, against the same files under `from`. With the
 * whole patch and its tests, that is the code's hunks, at the lines that they have with the patch.
 */
export async function hunksOf(
  { base, change }: Workspace,
  from: Workspace['change'],
  paths: Iterable<string>,
): Promise<EditedFile[]> {
  const [old, changed] = [base.with(from), base.with(change)];
  const files: EditedFile[] = [];
  for (const path of paths) {
    const [before = '', after = ''] = [await old.readText(path), await changed.readText(path)];
    const hunks = hunksBetween(before, after);
    if (hunks.length > 0) files.push({ path, before, after, hunks });
  }
  return files;
}
