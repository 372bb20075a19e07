import { decodeText, encodingOf } from '../domain/text-decoding';
import { commonRuns, linesOf } from './common-lines';

type Encoding = ReturnType<typeof encodingOf> | 'latin1';

/** A file's text with its own line ends, and how to get its bytes back. */
export interface TextFile {
  text: string;
  encoding: Encoding;
  hasBom: boolean;
}

interface Line {
  body: string;
  ending: string;
}

const BOM = '\ufeff';

/**
 * Undefined for a binary file. A file in any other encoding stays bytes: each is held as one
 * character, which Node calls `latin1`, so an edit leaves the others as they were.
 */
export function decodeFile(bytes: Buffer): TextFile | undefined {
  const [text, encoding] = [decodeText(bytes), encodingOf(bytes)];
  const hasBom = encoding !== 'utf-8' || bytes.toString('utf8', 0, 3) === BOM;
  if (text !== undefined) return { text, encoding, hasBom };
  if (bytes.includes(0)) return undefined;
  return { text: bytes.toString('latin1'), encoding: 'latin1', hasBom: false };
}

export function encodeFile({ text, encoding, hasBom }: TextFile): Buffer {
  const marked = hasBom ? BOM + text : text;
  if (encoding === 'utf-16be') return Buffer.from(marked, 'utf-16le').swap16();
  return Buffer.from(marked, encoding);
}

export function withLineEnds(text: string, ending: '\n' | '\r\n'): string {
  // Looking behind keeps a long run of carriage returns from being scanned again at each one.
  const plain = text.includes('\r') ? text.replace(/(?<!\r)\r+\n/g, '\n') : text;
  return ending === '\n' ? plain : plain.replaceAll('\n', ending);
}

export function usualEnding(text: string): '\n' | '\r\n' {
  const count = (ending: string): number => text.split(ending).length - 1;
  return 2 * count('\r\n') > count('\n') ? '\r\n' : '\n';
}

/** `wanted` in the manner of `original`: a kept line keeps its end, and a new one takes its neighbour's. */
export function keepingLineEnds(original: string, wanted: string): string {
  const before = split(original);
  const after = split(
    wanted.startsWith(BOM) && !original.startsWith(BOM) ? wanted.slice(1) : wanted,
  );
  const bodies = (lines: Line[]): string[] => lines.map(({ body }) => body);
  const runs = commonRuns(bodies(before), bodies(after));
  const usual = usualEnding(original);

  const endings: string[] = [];
  let next = 0;
  for (const run of [...runs, { before: before.length, after: after.length, length: 0 }]) {
    // A replacement takes the end of the line that it replaces, an insertion that of the line above.
    while (endings.length < run.after) {
      endings.push(before[Math.max(0, Math.min(next++, run.before - 1))]?.ending || usual);
    }
    for (next = run.before; next < run.before + run.length; next++) {
      endings.push(before[next]?.ending || usual);
    }
  }

  // A code fence cannot say whether a file ends in a newline, so only a change of just that counts.
  const hasSameLines = runs[0]?.length === Math.max(before.length, after.length);
  const last = after.at(-1);
  const example = (hasSameLines ? undefined : before.at(-1)) ?? last;
  if (last?.body && !example?.ending) endings[after.length - 1] = '';
  return after.map(({ body }, index) => body + endings[index]).join('');
}

function split(text: string): Line[] {
  return linesOf(text).map((line) => {
    if (!line.endsWith('\n')) return { body: line, ending: '' };
    let end = line.length - 1;
    while (line[end - 1] === '\r') end--;
    return { body: line.slice(0, end), ending: line.slice(end) };
  });
}
