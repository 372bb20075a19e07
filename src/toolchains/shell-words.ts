import { PermanentError } from '../domain/errors';

export interface Word {
  /** As written, so that the shell in the jail still expands its globs and variables. */
  raw: string;
  /** Without quotes. */
  text: string;
}

export interface ShellCommand {
  words: Word[];
  /** Followed by `&&`, or last. */
  mustSucceed: boolean;
}

const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^]`;
const SUBSTITUTED = String.raw`\x60[^\x60]*\x60|\$?\((?:[^()]|\([^()]*\))*\)`;
const OPERATOR = String.raw`\|\||\d?[<>]+&?|[|&]`;
const WORD = String.raw`(?:${QUOTED}|${SUBSTITUTED}|[^\s'"\\\x60()|&;<>])+`;
const TOKEN = new RegExp(String.raw`[^\S\n]+|\\\n|#.*|(&&|[;\n])|(${OPERATOR}|${WORD})`, 'y');
const LONGEST_LINE = 10_000;

export const quote = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;
export const literal = (text: string): Word => ({ raw: quote(text), text });
export const isOperator = ({ raw }: Word): boolean => new RegExp(`^(?:${OPERATOR})$`).test(raw);
export const joinWords = (words: Word[]): string => words.map(({ raw }) => raw).join(' ');

function unquote(raw: string): string {
  return raw.replace(new RegExp(QUOTED, 'g'), (part) =>
    part.startsWith('\\') ? part.slice(1) : part.slice(1, -1),
  );
}

/**
 * Splits a line of shell at `&&` and `;`. Pipes and redirections stay in a command, as words.
 * `shell-quote` cannot do this: it expands variables and forgets how a word was written, while
 * these words go back to a shell.
 */
export function splitCommands(line: string): ShellCommand[] {
  if (line.length > LONGEST_LINE) {
    throw new PermanentError(`A test command may have at most ${LONGEST_LINE} characters.`);
  }
  const commands: ShellCommand[] = [];
  let words: Word[] = [];
  for (let at = 0; at < line.length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const token = line.includes('\0') ? null : TOKEN.exec(line);
    if (!token) {
      const shown = JSON.stringify(line.slice(0, 200));
      throw new PermanentError(`The command ${shown} has an unclosed quote or bracket, or a NUL.`);
    }
    const [, separator, raw] = token;
    if (raw) words.push({ raw, text: unquote(raw) });
    if (separator) {
      commands.push({ words, mustSucceed: separator === '&&' });
      words = [];
    }
  }
  return [...commands, { words, mustSucceed: true }].filter((command) => command.words.length > 0);
}
