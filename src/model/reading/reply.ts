import { clip } from '../../domain/repo/source-text';
import { withUnixLines } from './edits';

export interface Segment {
  text: string;
  fenced: boolean;
  label: string;
}

const REASONING = 'think|thinking|thoughts?|reasoning|reflection|scratchpad';
export const REASONING_OPENS = new RegExp(`^\\s*[<[](?:${REASONING})[>\\]](?!\\()`, 'i');
export const REASONING_CLOSES = new RegExp(`[<[]/(?:${REASONING})[>\\]]`, 'i');
const REASONING_TAG = new RegExp(`<(?:${REASONING})>`, 'i');
const FENCE = /^([ \t]*)(`{3,}|~{3,})(.*)$/;
const CODE_TAG = '(?:code|js|javascript|typescript|python|script|pre|solution|answer|tests?)';
const TAG_OPENS = new RegExp(
  `^\\s*(?:[<[]${CODE_TAG}(?: [^<>\\]]*=[^<>\\]]*)?[>\\]])+(?![ \\t]*[=.,(])`,
  'i',
);
const TAG_CLOSES = new RegExp(`[<[]/${CODE_TAG}[>\\]]`, 'i');

export function withoutReasoning(reply: string): string {
  let kept: string[] = [];
  let state: 'answer' | 'fence' | 'reasoning' = 'answer';
  let mark = '';
  for (let line of withUnixLines(reply).split('\n')) {
    if (state === 'answer' && REASONING_OPENS.test(line)) state = 'reasoning';
    const close = state === 'fence' ? null : REASONING_CLOSES.exec(line);
    if (close) {
      const rest = line.slice(close.index + close[0].length);
      const before = line.slice(0, close.index);
      // Some chat templates write the opening tag themselves. Amid a line, the tag is a mention.
      const endsUnopened = (!before.trim() || !rest.trim()) && !REASONING_TAG.test(before);
      if (state === 'reasoning' || endsUnopened) {
        if (state === 'answer') kept = [];
        state = 'answer';
        line = rest;
      }
    }
    if (state === 'reasoning') continue;
    const fence = FENCE.exec(line);
    if (fence && !fence[3]?.includes('```')) {
      if (state !== 'fence') [state, mark] = ['fence', fence[2] ?? ''];
      else if (fence[2]?.startsWith(mark)) state = 'answer';
    }
    kept.push(line);
  }
  return kept.join('\n');
}

// Models also open a fence at the end of a sentence, and close one straight after the code.
function withFencesOnOwnLines(line: string): string[] {
  const whole = /^\s*```(?:(?:[jt]s|javascript|typescript|python) )?([^`]+)```\s*$/.exec(line);
  if (whole) return ['```', whole[1] ?? '', '```'];
  const code = /^\s*```([a-z]* )?((?:function|const|export|import|class|def) .*)$/.exec(line);
  if (code && !/^(?:export|async) $/.test(code[1] ?? '')) return ['```', code[2] ?? ''];
  const glued = /(?:[:.!] ?|[;)}\]])(```\w*) *$/.exec(line);
  if (!glued || /^\s*(?:\/\/|\/?\*|# )/.test(line)) return [line];
  return [line.slice(0, line.lastIndexOf('```')), glued[1] ?? ''];
}

/** Cuts a reply into what is inside fences or code tags and what is between them. */
export function segmentsOf(text: string): Segment[] {
  const segments: Segment[] = [];
  let lines: string[] = [];
  let open: { mark: string; indent: number; label: string } | undefined;
  const turn = (next: typeof open): void => {
    segments.push({ text: lines.join('\n'), fenced: open !== undefined, label: open?.label ?? '' });
    lines = [];
    open = next;
  };
  // A long fence is chosen so that the file's own backticks need no second look.
  function* linesOf(): Generator<string> {
    for (const line of text.split('\n')) {
      yield* (open?.mark.length ?? 0) > 3 ? [line] : withFencesOnOwnLines(line);
    }
  }
  for (let line of linesOf()) {
    const [, spaces = '', mark, info = ''] = FENCE.exec(line) ?? [];
    const inFence = open !== undefined && open.mark !== '';
    if (
      mark &&
      (!open || !inFence || (mark.startsWith(open.mark) && spaces.length < open.indent + 4))
    ) {
      const label = /^ ?([\w+#-]*)/.exec(info)?.[1]?.toLowerCase() ?? '';
      const opens = !inFence || /^\w+$/.test(info.trimEnd());
      turn(opens ? { mark, indent: spaces.length, label } : undefined);
      continue;
    }
    const tag = open ? null : TAG_OPENS.exec(line);
    if (tag) {
      turn({ mark: '', indent: 0, label: '' });
      line = line.slice(tag[0].length);
    }
    const end = open?.mark === '' ? line.search(TAG_CLOSES) : -1;
    lines.push(end < 0 ? line : line.slice(0, end));
    if (end >= 0) turn(undefined);
  }
  turn(undefined);
  return segments.filter((segment) => segment.text.trim() !== '');
}

function withoutOuterFence(text: string): string {
  const [first = '', ...rest] = text.split('\n');
  const [, , mark, label = ''] = FENCE.exec(first) ?? [];
  if (!mark) return text;
  const isDocument = /^(?:markdown|md)$/i.test(label.trim());
  let inner = false;
  for (const [index, line] of rest.entries()) {
    const [, , found, info = ''] = FENCE.exec(line) ?? [];
    if (!found?.startsWith(mark)) continue;
    const isLast = index === rest.length - 1;
    if (inner) inner = false;
    else if (isLast) return rest.slice(0, -1).join('\n');
    else if (info.trim() || isDocument) inner = true;
    else return text;
  }
  return rest.join('\n');
}

/** A reply as a document: without the model's reasoning, or a fence around all of it. */
export function readProse(reply: string): string {
  return withoutOuterFence(withoutReasoning(reply).trim()).trim();
}

const LONGEST_NOTE = 2000;
/** "Here is the fix:" tells a reader nothing, unless it goes on to a doubt. */
const LEAD_IN =
  /^\s*(?:(?:sure|certainly|ok(?:ay)?)\W+)?(?:here(?:'s| is| are)\b[^.?]{0,80}(?:\.\w+`?)?[:.])?\s*$/i;
const DOUBT = /\b(?:but|not|cannot|only|except|without|assum\w+|partial\w*)\b|n't/i;

/** What the lines of talk around a reply's files have to tell a person. */
export function noteOf(lines: string[]): string | undefined {
  const said = lines.filter((line) => !line.trim() || !LEAD_IN.test(line) || DOUBT.test(line));
  const text = said.join('\n').replaceAll(/\n{3,}/g, '\n\n');
  return clip(text.trim(), LONGEST_NOTE) || undefined;
}
