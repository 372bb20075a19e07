import type { Span } from '../syntax';

/** A logical line. Its span runs on to the end of its block, and starts at its decorators. */
export interface Statement extends Span {
  /** The line itself, without comments. */
  text: string;
  /** The same, of the same length, with the inside of each string blanked out. */
  shape: string;
  /** Where `text` starts. */
  at: number;
  indent: number;
  body: Statement[];
  /** No bracket or string is left open. */
  isClosed: boolean;
}

const TOKEN = /#[^\n]*|"""|'''|["'()[\]{}\n]|\\\n/g;
// Python itself refuses deeper blocks.
const MOST_LEVELS = 100;

function stringEnd(code: string, start: number, quote: string): number | undefined {
  for (let at = start; at < code.length; at++) {
    if (code[at] === '\\') at++;
    else if (code.startsWith(quote, at)) return at;
    else if (code[at] === '\n' && quote.length === 1) break;
  }
  return undefined;
}

function logicalLines(code: string): Statement[] {
  const lines: Statement[] = [];
  let [start, position, depth, text, shape, isClosed] = [0, 0, 0, '', '', true];
  const add = (piece: string, shaped = piece): void => {
    text += piece;
    shape += shaped;
    position += piece.length;
  };
  const finish = (): void => {
    const indent = text.search(/\S/);
    if (indent >= 0) {
      const size = text.trimEnd().length;
      lines.push({
        start,
        end: position,
        at: start + indent,
        indent,
        text: text.slice(indent, size),
        shape: shape.slice(indent, size),
        body: [],
        isClosed: isClosed && depth === 0,
      });
    }
    [start, depth, text, shape, isClosed] = [position, 0, '', '', true];
  };
  for (;;) {
    TOKEN.lastIndex = position;
    const match = TOKEN.exec(code);
    add(code.slice(position, match?.index));
    if (!match) break;
    const [token] = match;
    add(/^[#\\]/.test(token) ? ' '.repeat(token.length) : token);
    if ('([{'.includes(token)) depth++;
    else if (')]}'.includes(token)) depth--;
    else if (token === '\n' && depth <= 0) finish();
    else if (/^["']/.test(token)) {
      const end = stringEnd(code, position, token);
      const lineEnd = end === undefined && token.length === 1 ? code.indexOf('\n', position) : -1;
      const inside = code.slice(position, end ?? (lineEnd < 0 ? code.length : lineEnd));
      add(inside, '~'.repeat(inside.length));
      if (end === undefined) isClosed = false;
      else add(token);
    }
  }
  finish();
  return lines;
}

/** The top-level statements, each with its block. */
export function parse(code: string): Statement[] {
  const top: Statement[] = [];
  const open: Statement[] = [];
  let decorated: number | undefined;
  for (const line of logicalLines(code)) {
    if (line.text.startsWith('@') && line.isClosed) {
      decorated ??= line.start;
      continue;
    }
    line.start = decorated ?? line.start;
    decorated = undefined;
    while ((open.at(-1)?.indent ?? -1) >= line.indent) open.pop();
    (open.at(-1)?.body ?? top).push(line);
    for (const owner of open) owner.end = line.end;
    if (open.length < MOST_LEVELS) open.push(line);
  }
  return top;
}

export function flatten(statements: readonly Statement[]): Statement[] {
  return statements.flatMap((statement) => [statement, ...flatten(statement.body)]);
}

export function callableName({ shape }: Statement): string | undefined {
  return /^(?:(?:async +)?def|class) +(\w+)/.exec(shape)?.[1];
}

export function assignedName({ shape }: Statement): string | undefined {
  return /^(\w+) *(?::[^=]*)?=(?!=)/.exec(shape)?.[1];
}

/** The names in a statement and its block, those in f-strings included. */
export function namesIn(statement: Statement): Set<string> {
  return new Set(
    flatten([statement]).flatMap(
      ({ text, shape }) =>
        (/\bf["']/i.test(shape) ? text : shape).match(/(?<![\w.])[A-Za-z_]\w*/g) ?? [],
    ),
  );
}

/** Cuts a line's text at each separator that is in no bracket and no string. */
export function splitAt(
  { text, shape }: Pick<Statement, 'text' | 'shape'>,
  separator: RegExp,
): Pick<Statement, 'text' | 'shape'>[] {
  const parts = [];
  let [depth, start] = [0, 0];
  for (const match of shape.matchAll(new RegExp(`[()[\\]{}]|${separator.source}`, 'g'))) {
    const { 0: token, index } = match;
    if ('([{'.includes(token)) depth++;
    else if (')]}'.includes(token)) depth--;
    else if (depth === 0) {
      parts.push({ text: text.slice(start, index), shape: shape.slice(start, index) });
      start = index + token.length;
    }
  }
  return [...parts, { text: text.slice(start), shape: shape.slice(start) }];
}

const KEYWORD =
  /^(?:def|class|async|await|import|from|if|elif|for|while|with|except|return|yield|raise|assert|del|global|nonlocal|not|lambda|match|case|type)$/;

/** Whether a line can stand as written. It catches cuts and prose; it is no full grammar. */
export function isWhole({ shape, body, isClosed }: Statement): boolean {
  if (!isClosed || shape.includes('`') || shape.endsWith(':') !== body.length > 0) return false;
  if (
    /^(?:[-<>*]|\[\/|\d+\. )|(?:[-=+/%<>&|]|\w\.|\b(?:assert|and|or|not|in|is|def))$/.test(shape)
  ) {
    return /\d\.$/.test(shape);
  }
  if (/^(?:async +)?def /.test(shape)) return splitAt({ text: shape, shape }, /:/).length > 1;
  const [, first] = /^(\w+) +(?!(?:if|in|is|and|or|not)\b)\w/.exec(shape) ?? [];
  return first === undefined || KEYWORD.test(first);
}
