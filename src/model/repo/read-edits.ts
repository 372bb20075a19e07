import { withoutReasoning } from '../reading/reply';

export interface Replacement {
  search: string;
  replace: string;
}

export type FileEdit = { path: string } & (
  { whole: string } | { replacements: Replacement[] } | { deleted: true }
);

export interface ReadEdits {
  edits: FileEdit[];
  problem?: string;
}

const OPENING = /^( {0,3})(`{3,}|~{3,})([^`]*)$/;
const SEARCH = /^<{5,9} ?SEARCH\s*$/;
const DIVIDER = /^={5,9}\s*$/;
const REPLACE = /^>{5,9} ?REPLACE\s*$/;
const PATH = /^[^\s`*"'<>|:,;]*(?:\.[A-Za-z][\w-]*|\/[\w.-]+|file|LICENSE)$/;
const MOST_WANTS = 8;

/** The path that a line gives, however it is dressed: `**File: a.js**`, "Here is `a.js`:". */
function pathIn(line: string, exists: (path: string) => boolean): string | undefined {
  if (line.length > 1000) return undefined;
  const bare = line
    .replaceAll(/[`*"]/g, '')
    .replace(/^\s*(?:#+ |[-\d.]+ |\/\/ ?)?(?:(?:new |updated )?(?:file(?:name)?|path):? )?/i, '')
    .replace(/ \([^()]*\):?\s*$|:?\s*$/, '')
    .trim();
  const quoted = [...line.matchAll(/`([^`]+)`/g)].map(([, inner = '']) => inner);
  const paths = quoted.filter((each) => exists(each) || (PATH.test(each) && each.includes('/')));
  if (exists(bare) || PATH.test(bare)) return bare;
  return paths.length === 1 ? paths[0] : undefined;
}

function replacementsIn(lines: string[]): Replacement[] | undefined {
  const found: Replacement[] = [];
  let parts: string[][] = [];
  for (const line of lines) {
    if (parts.length === 0) parts = SEARCH.test(line) ? [[]] : [];
    else if (parts.length === 1 && DIVIDER.test(line)) parts.push([]);
    else if (parts.length === 2 && REPLACE.test(line)) {
      const [search = '', replace = ''] = parts.map((part) => part.map((it) => `${it}\n`).join(''));
      found.push({ search, replace });
      parts = [];
    } else parts.at(-1)?.push(line);
  }
  return parts.length === 0 ? found : undefined;
}

/** Where a fence closes. Inside a Markdown file or a replacement, other fences are content. */
function closingOf(lines: string[], from: number, mark: string, nests: boolean): number {
  let inner = false;
  let replacing = false;
  for (let at = from; at < lines.length; at++) {
    const line = lines[at] ?? '';
    if (SEARCH.test(line) || REPLACE.test(line)) replacing = SEARCH.test(line);
    const [, , found, label = ''] = OPENING.exec(line) ?? [];
    if (replacing || !found?.startsWith(mark)) continue;
    if (label.trim()) inner = nests;
    else if (inner) inner = false;
    else return at;
  }
  return lines.length;
}

/** The files of a reply: each is a fence with its path on the line before. Other fences are talk. */
export function readEdits(reply: string, exists: (path: string) => boolean): ReadEdits {
  const lines = withoutReasoning(reply).split('\n');
  const edits: FileEdit[] = [];
  let before = '';
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const [, indent = '', mark] = OPENING.exec(line) ?? [];
    if (!mark) {
      const doomed = /^\W{0,3}DELETE:? (.+)/.exec(line)?.[1];
      const path = doomed && pathIn(doomed, exists);
      if (path) edits.push({ path, deleted: true });
      if (line.trim()) before = path ? '' : line;
      continue;
    }
    let path = pathIn(before, exists);
    const end = closingOf(lines, at + 1, mark, /\.mdx?$/i.test(path ?? ''));
    const body = lines
      .slice(at + 1, end)
      .map((each) => (each.startsWith(indent) ? each.slice(indent.length) : each));
    [at, before] = [end, ''];

    if (body.some((each) => SEARCH.test(each))) {
      path ??= pathIn(body[0] ?? '', exists) ?? edits.at(-1)?.path;
      const replacements = replacementsIn(body);
      if (!replacements)
        return { edits, problem: 'a SEARCH block lacks its ======= or REPLACE line' };
      if (!path)
        return { edits, problem: 'a SEARCH block has no path on the line before its fence' };
      edits.push({ path, replacements });
    } else if (path) {
      const text = body.join('\n').trimEnd();
      edits.push({ path, whole: text && `${text}\n` });
    }
  }
  if (edits.length > 0) return { edits };
  return { edits, problem: 'the reply holds no file with its path on the line before its fence' };
}

/** What a reply asks to see in place of an answer. */
export function wantsIn(reply: string): string[] {
  const asks = withoutReasoning(reply).matchAll(/^[-*` ]{0,4}NEED:\** *(.{1,200})$/gm);
  const wants = [...asks].map(([, want = '']) => want.replaceAll('`', '').trim());
  return [...new Set(wants)].filter(Boolean).slice(0, MOST_WANTS);
}
