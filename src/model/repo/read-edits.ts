import { oneLine } from '../../domain/repo/source-text';
import { withUnixLines } from '../reading/edits';
import { noteOf, REASONING_CLOSES, REASONING_OPENS, withoutReasoning } from '../reading/reply';
import { isBlockMarker, opensBlock, readBlock, type Replacement } from './replacements';
import { pathAlone, pathIn, type Exists } from './reply-paths';

export type FileEdit = { path: string } & (
  { whole: string } | { replacement: Replacement } | { deleted: true }
);

export interface ReadEdits {
  edits: FileEdit[];
  /** With a problem, no edit may be used. */
  problem?: string;
  wants: string[];
  /** All that the model said outside its files. */
  note?: string;
}

interface Fence {
  indent: string;
  mark: string;
  label: string;
}

const FENCE = /^([ \t]*)(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const NEED = /^[-*` ]{0,4}NEED:\** *(.{1,200})$/;
const ORDER = /^\W{0,3}(DELETE|RENAME|MOVE)\b[:*]* +(?!\/)(.+)/;
/** A command to run or what it prints, which is part of the talk. */
const TERMINAL_LABEL = /^(?:sh|bash|shell|zsh|console|terminal|output)$/;
const DOCUMENT = /\.(?:mdx?|markdown|rst|txt|adoc)$|(?:^|\/)[A-Z]+$/;
const LONGER_FENCE = 'put each file in a fence with more backticks than any fence inside it';
const MOST_WANTS = 8;

function fenceAt(line = ''): Fence | undefined {
  const [, indent = '', mark, label = ''] = FENCE.exec(line) ?? [];
  return mark ? { indent, mark, label: label.trim() } : undefined;
}

/** A fence line that is indented further, or is shorter, is part of the file. */
const canClose = (inner: Fence | undefined, outer: Fence): inner is Fence =>
  inner?.mark.startsWith(outer.mark) === true && inner.indent.length <= outer.indent.length;

export function wantsIn(reply: string): string[] {
  const wants = withoutReasoning(reply)
    .split('\n')
    .map((line) => NEED.exec(line)?.[1]?.replaceAll('`', '').trim() ?? '');
  return [...new Set(wants)].filter(Boolean).slice(0, MOST_WANTS);
}

/** Goes through a reply once. Each line becomes part of an edit, a want or the note, or is refused. */
class ReplyReader {
  edits: FileEdit[] = [];
  problems: string[] = [];
  talk: string[] = [];
  private at = 0;
  /** The lines since the last fence. */
  private between: string[] = [];
  /** A document that the last fence may have cut short, by closing at a fence of its own. */
  private openToDoubt?: { path: string; fence: Fence; lastLine: string };

  constructor(
    private readonly lines: string[],
    private readonly exists: Exists,
  ) {
    for (; this.at < lines.length; this.at++) {
      this.skipReasoning();
      const line = lines[this.at] ?? '';
      const fence = fenceAt(line);
      if (fence) this.readFence(fence);
      else this.readTalk(line);
    }
    this.talk.push(...this.between);
  }

  private skipReasoning(): void {
    const { lines } = this;
    const isOpened = REASONING_OPENS.test(lines[this.at] ?? '');
    while (isOpened && this.at < lines.length && !REASONING_CLOSES.test(lines[this.at] ?? '')) {
      this.at++;
    }
    if (this.at === lines.length) this.problems.push('the reply ends inside its reasoning');
    const [before = '', after] = (lines[this.at] ?? '').split(REASONING_CLOSES);
    if (after === undefined || (!isOpened && before.trim() && after.trim())) return;
    // Some chat templates write the opening tag themselves, so all until here was reasoning.
    if (!isOpened) {
      const named = this.edits[0]?.path;
      // Or else the tag is a file's own text, after a fence that closed too soon.
      const isDoubtful =
        named !== undefined && lines.slice(this.at).every((it) => !it.includes(named));
      this.problems = isDoubtful ? [`it is unclear whether ${named} is part of the answer`] : [];
      [this.edits, this.talk, this.between] = [[], [], []];
    }
    lines[this.at] = after;
  }

  private readTalk(line: string): void {
    const [, order, object = ''] = ORDER.exec(line) ?? [];
    const doomed = order === 'DELETE' ? pathAlone(object, this.exists) : undefined;
    if (doomed) this.edits.push({ path: doomed, deleted: true });
    else if (order) {
      this.problems.push(
        `"${oneLine(line, 80)}" cannot be carried out; write "DELETE path" alone on its line, and give a moved file whole under its new path`,
      );
    } else if (isBlockMarker(line)) this.problems.push('a SEARCH block stands outside a fence');
    else this.between.push(line);
  }

  private readFence(fence: Fence): void {
    const said = this.between.findLastIndex((line) => line.trim());
    const heading = this.between[said] ?? '';
    const path = pathIn(heading, this.exists);
    const isOnlyPath = pathAlone(heading, this.exists) !== undefined;
    const talk = isOnlyPath ? this.between.slice(0, said) : this.between;
    this.checkLastDocument(fence, talk.join('').trim() !== '');
    this.talk.push(...talk);
    this.between = [];

    this.at++;
    const opening = this.lines.slice(this.at, this.at + 3).filter((line) => line.trim());
    const [first = '', second = ''] = opening.map((line) => line.replace(fence.indent, ''));
    const namesFile = opensBlock(second) && pathAlone(first, this.exists) !== undefined;
    if (opensBlock(first) || namesFile) {
      const last = this.edits.at(-1);
      const goesOn = said < 0 && last && 'replacement' in last;
      this.readBlocks(fence, path ?? (goesOn ? last.path : undefined));
    } else this.readWhole(fence, path, heading);
  }

  /** A bare fence after a document may open the next file, or end a block inside that document. */
  private checkLastDocument(next: Fence, followsTalk: boolean): void {
    const last = this.openToDoubt;
    this.openToDoubt = undefined;
    if (!last || next.label || !canClose(next, last.fence)) return;
    const leadsIntoBlock = /^\s*$|:\s*$/.test(last.lastLine);
    const leadsOutOfBlock = !this.lines[this.at + 1]?.trim() || fenceAt(this.lines[this.at + 1]);
    if (followsTalk || last.fence.label || leadsIntoBlock || leadsOutOfBlock) {
      this.problems.push(`it is unclear where ${last.path} ends; ${LONGER_FENCE}`);
    }
  }

  private readBlocks(fence: Fence, named: string | undefined): void {
    const { lines } = this;
    let path = named;
    for (; this.at < lines.length && !canClose(fenceAt(lines[this.at]), fence); this.at++) {
      const line = lines[this.at]?.replace(fence.indent, '') ?? '';
      if (!line.trim()) continue;
      if (!opensBlock(line)) {
        path = pathAlone(line, this.exists);
        if (!path) this.problems.push(`"${oneLine(line, 80)}" stands outside any SEARCH block`);
        continue;
      }
      const block = readBlock(fence.indent ? dedented(lines, fence) : lines, this.at);
      if (typeof block === 'string') {
        this.problems.push(block);
        // There is no telling where the block's own text ends.
        this.at = lines.length;
        return;
      }
      const { end, ...replacement } = block;
      if (path) this.edits.push({ path, replacement });
      else this.problems.push('a SEARCH block has no path on the line before its fence');
      this.at = end;
    }
  }

  private readWhole(fence: Fence, path: string | undefined, heading: string): void {
    const { lines } = this;
    const start = this.at;
    for (let isInner = false; this.at < lines.length; this.at++) {
      const inner = fenceAt(lines[this.at]);
      if (!canClose(inner, fence)) continue;
      if (!inner.label && !isInner) break;
      isInner = inner.label !== '';
    }
    const body = dedented(lines.slice(start, this.at), fence);
    const text = body.join('\n').trimEnd();
    const isShortest = fence.mark.length === 3;
    if (this.at === lines.length) {
      this.problems.push(`the fence${path ? ` of ${path}` : ''} is never closed; ${LONGER_FENCE}`);
    } else if (TERMINAL_LABEL.test(fence.label) && !path && !text.startsWith('#!')) {
      this.talk.push(...lines.slice(start - 1, this.at + 1));
    } else if (!path) {
      const after = heading ? ` after "${oneLine(heading, 60)}"` : '';
      this.problems.push(
        `the fence${after} is no file with its path on the line before; write each path alone on its line, in backticks, fence nothing else, and ${LONGER_FENCE}`,
      );
    } else if (/^(?:diff|patch)$/.test(fence.label) && !/\.(?:diff|patch)$/.test(path)) {
      this.problems.push(`${path} is given as a diff; use SEARCH and REPLACE blocks`);
    } else if (isShortest && body.some(isBlockMarker)) {
      this.problems.push(`the fence of ${path} holds both a SEARCH block and other text`);
    } else {
      this.edits.push({ path, whole: text && `${text}\n` });
      if (isShortest && DOCUMENT.test(path)) {
        this.openToDoubt = { path, fence, lastLine: body.at(-1) ?? '' };
      }
    }
  }
}

const dedented = (lines: string[], { indent }: Fence): string[] =>
  lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));

/** Blocks may follow each other, or a whole file. Any other second mention undoes the first. */
function givenTwice(edits: FileEdit[]): string | undefined {
  const latest = new Map<string, FileEdit>();
  for (const edit of edits) {
    const earlier = latest.get(edit.path);
    latest.set(edit.path, edit);
    if (!earlier || ('replacement' in edit && !('deleted' in earlier))) continue;
    if (JSON.stringify(edit) !== JSON.stringify(earlier)) {
      return `${edit.path} is given twice; give each file once`;
    }
  }
  return undefined;
}

/** The files of a reply: each is a fence with its path on the line before. */
export function readEdits(reply: string, exists: Exists): ReadEdits {
  const { edits, problems, talk } = new ReplyReader(withUnixLines(reply).split('\n'), exists);
  const wants = wantsIn(talk.join('\n'));
  const edited = new Set(edits.map(({ path }) => path));
  const unfenced = talk.find(
    (line) => /^\S+\/\S+\.\w+$/.test(line) && pathAlone(line, exists) === line && !edited.has(line),
  );
  const problem = [
    ...problems,
    edits.length === 0 && 'the reply holds no file with its path on the line before its fence',
    wants.length > 0 && 'the reply both edits files and asks to see more; do one or the other',
    unfenced && `${unfenced} is named, but no fence follows it`,
    givenTwice(edits),
  ].find((it): it is string => Boolean(it));
  // Where fences were misread, what looks like talk may be the rest of a file.
  const said = problems.length > 0 ? [] : talk.filter((line) => !NEED.test(line));
  return { edits, problem, wants, note: noteOf(said) };
}
