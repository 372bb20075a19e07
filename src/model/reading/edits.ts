import type { Span } from './syntax';

export interface Edit extends Span {
  text: string;
}

/** Of two edits that overlap, the one that starts first wins. */
export function applyEdits(source: string, edits: readonly Edit[]): string {
  let result = '';
  let position = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < position) continue;
    result += source.slice(position, start) + text;
    position = end;
  }
  return result + source.slice(position);
}

export function insertion(at: number, text: string): Edit {
  return { start: at, end: at, text };
}

export function deletion({ start, end }: Span): Edit {
  return { start, end, text: '' };
}

export function withUnixLines(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** No blank lines at either end, and one final newline. */
export function asFile(text: string): string {
  const firstLine = text.lastIndexOf('\n', text.search(/\S/)) + 1;
  return `${text.slice(firstLine).trimEnd()}\n`;
}

/** Runs a change on clean lines. When it changes nothing, the very same text comes back. */
export function rewrite(text: string, change: (clean: string) => string): string {
  const clean = withUnixLines(text);
  const changed = change(clean);
  return changed === clean ? text : asFile(changed);
}
