import { clip } from '../../domain/repo/source-text';
import { relevanceOf, type Term } from '../../domain/repo/terms';
import { fence } from '../prompts/background';

const OPENING_LINES = 12;
const [LINES_BEFORE, LINES_AFTER] = [8, 30];
const LONGEST_LINE = 400;
const HEADING_CHARACTERS = 60;

export const labelOf = (path: string): string => /\.(\w+)$/.exec(path)?.[1] ?? '';

/** As a reply has to give it: the path on the line before the fence. */
export const shownFile = (path: string, text: string): string =>
  `${path}\n${fence(text, labelOf(path))}`;

/** The passages of a long file that say most about the terms, or lie around the `wanted` lines. */
export function excerptsOf(
  path: string,
  text: string,
  room: number,
  terms: Term[],
  wanted: number[] = [],
): string {
  const lines = text.split('\n').map((line) => clip(line, LONGEST_LINE));
  const best = lines
    .map((line, at) => ({ at, relevance: relevanceOf(line, terms) }))
    .filter(({ relevance }) => relevance > 0)
    .sort((a, b) => b.relevance - a.relevance)
    .map(({ at }) => at);
  const kept = new Set<number>();
  let left = room;
  const keep = (from: number, to: number): void => {
    if (!kept.has(from) && !kept.has(from - 1)) left -= path.length + HEADING_CHARACTERS;
    for (let at = Math.max(0, from); at < Math.min(to, lines.length) && left > 0; at++) {
      if (!kept.has(at)) left -= (lines[at]?.length ?? 0) + 1;
      if (left > 0) kept.add(at);
    }
  };
  const centres = [...wanted.map((line) => line - 1), ...best];
  for (const [rank, at] of centres.entries()) {
    if (left <= 0) break;
    keep(at - LINES_BEFORE, at + LINES_AFTER * (rank < wanted.length ? 3 : 1));
    if (rank === wanted.length) keep(0, OPENING_LINES);
  }
  if (centres.length === 0) keep(0, lines.length);

  const starts = [...kept].filter((at) => !kept.has(at - 1)).sort((a, b) => a - b);
  const passages = starts.map((from) => {
    let to = from;
    while (kept.has(to)) to++;
    const passage = fence(lines.slice(from, to).join('\n'), labelOf(path));
    return `${path} (lines ${from + 1} to ${to} of ${lines.length})\n${passage}`;
  });
  return passages.join('\n\n');
}
