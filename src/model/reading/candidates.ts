import { asFile, withUnixLines } from './edits';
import { segmentsOf, withoutReasoning, type Segment } from './reply';
import type { Outline, Syntax } from './syntax';

export interface CodeBlock extends Outline {
  code: string;
  fenced: boolean;
}

const PROSE =
  /^(?: ?[A-Z][\w']*,? [\w`'"(]| ?[A-Z][\w ]*[:.!]\s*$|[A-Z]\w*: |#{2,} |\*\*|[-*] |---|\d+\. |<[/|\w]|\[\/?[A-Z]+\]|```)/;
const END_TOKEN = /(?:<\/s>|<\|\w{1,20}\|>|<end_of_turn>)$/;
// Each try parses the text again, so their number is fixed to keep the time linear.
const MOST_CUTS = 8;
const MOST_PIECES = 6;

function dedented(lines: string[]): string {
  const [first = ''] = lines;
  const indent = first.slice(0, first.length - first.trimStart().length);
  const isShared = indent.length > 1 && lines.every((l) => l.startsWith(indent) || !l.trim());
  return (isShared ? lines.map((line) => line.slice(indent.length)) : lines).join('\n').trimStart();
}

function piecesOf({ text, fenced, label }: Segment, syntax: Syntax): CodeBlock[] {
  const read = (lines: string[]): CodeBlock => {
    const code = asFile(dedented(lines));
    return { ...syntax.outline(code), code, fenced };
  };
  const pieces: CodeBlock[] = [];
  let lines = asFile(text.trimEnd().replace(END_TOKEN, '')).split('\n');
  if (fenced) {
    const whole = read(lines);
    if (whole.parses) return [whole];
    if (label && !syntax.labels.test(label)) return [];
  }
  while (pieces.length < MOST_PIECES) {
    const start = lines.findIndex((line) => syntax.opening.test(line));
    if (start < 0) break;
    lines = lines.slice(start);
    const whole = read(lines);
    const cuts = lines.flatMap((line, index) => (PROSE.test(line) ? [index] : []));
    const cut = whole.parses
      ? undefined
      : cuts.slice(0, MOST_CUTS).find((index) => index > 0 && read(lines.slice(0, index)).parses);
    pieces.push(cut === undefined ? whole : read(lines.slice(0, cut)));
    if (cut === undefined) break;
    lines = lines.slice(cut);
  }
  return pieces;
}

/** A fence in a string or a comment breaks the file in two, and only the whole of it parses. */
function fileAroundFences(
  text: string,
  segments: Segment[],
  syntax: Syntax,
): CodeBlock | undefined {
  const fences = [...text.matchAll(/^ {0,3}```.*\n?/gm)];
  const [opening] = fences;
  const first = segments.find(({ fenced }) => fenced);
  if (!opening || !first || fences.length < 3) return undefined;
  if (syntax.outline(asFile(first.text)).parses) return undefined;
  // Only a piece that stops inside a string or a comment can have been cut by a fence.
  const count = (sign: string): number => first.text.split(sign).length - 1;
  const stopsInside = count('"""') % 2 || count("'''") % 2 || count('/*') > count('*/');
  for (const closing of stopsInside ? fences.slice(2, 2 + MOST_CUTS * 2) : []) {
    const code = asFile(text.slice(opening.index + opening[0].length, closing.index));
    const outline = syntax.outline(code);
    if (outline.parses) return { ...outline, code, fenced: true };
  }
  return undefined;
}

/** What a reply says outside its code. */
export function talkIn(reply: string, code: string): string[] {
  const used = new Set(code.split('\n').map((line) => line.trim()));
  const segments = segmentsOf(withoutReasoning(reply));
  // With no fence there is no telling talk from code that was mended.
  if (code && !segments.some(({ fenced }) => fenced)) return [];
  return segments
    .filter(({ fenced }) => !fenced)
    .flatMap(({ text }) => text.split('\n'))
    .filter((line) => !line.trim() || !used.has(line.trim()));
}

/** Every stretch of a reply that may be a source file, in order. */
export function candidatesOf(reply: string, syntax: Syntax): CodeBlock[] {
  // A bare file is taken whole, since its strings may hold what looks like a fence or a tag.
  const code = asFile(withUnixLines(reply));
  if (!/^[\s[<]/.test(code)) {
    const outline = syntax.outline(code);
    if (outline.parses) return [{ ...outline, code, fenced: false }];
  }
  const text = withoutReasoning(reply);
  const segments = segmentsOf(text);
  const whole = fileAroundFences(text, segments, syntax);
  return whole ? [whole] : segments.flatMap((segment) => piecesOf(segment, syntax));
}

/** The candidate with the highest scores, earlier scores counting most; of equals, the last. */
export function best(
  candidates: readonly CodeBlock[],
  scoresOf: (candidate: CodeBlock) => (number | boolean)[],
): CodeBlock | undefined {
  let top: { candidate: CodeBlock; scores: number[] } | undefined;
  for (const candidate of candidates) {
    const scores = scoresOf(candidate).map(Number);
    const lead = scores.map((score, index) => score - (top?.scores[index] ?? score)).find(Boolean);
    if ((lead ?? 0) >= 0) top = { candidate, scores };
  }
  return top?.candidate;
}
