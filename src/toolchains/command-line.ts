import { posix } from 'node:path';
import { PermanentError } from '../domain/errors';
import { INSIDE } from './places';
import { isOperator, joinWords, quote, splitCommands, type Word } from './shell-words';

/** One command of a line of shell. */
export interface ShellCall {
  /** Where it runs, from the repository's root, which is '.'. */
  folder: string;
  variables: Word[];
  /** The program's name without its folder, and what follows up to a pipe or a redirection. */
  program: string;
  args: Word[];
  /** Shell that runs it as written. */
  script: string;
}

/** Follows each `cd`, so that a toolchain can rewrite its runner's call and keep the others. */
export function readCalls(directory: string, line: string): ShellCall[] {
  const calls: ShellCall[] = [];
  let folder = moveTo('.', directory);
  for (const { words, mustSucceed } of splitCommands(line)) {
    const end = words.findIndex(isOperator);
    const own = end < 0 ? words : words.slice(0, end);
    const start = own.findIndex(({ raw }) => !/^(?:[A-Za-z_]\w*=|(?:env|exec|time)$)/.test(raw));
    const [first, ...args] = start < 0 ? [] : own.slice(start);
    const variables = own.slice(0, Math.max(start, 0)).filter(({ raw }) => raw.includes('='));
    if (first?.text === 'cd' && args[0]) folder = moveTo(folder, args[0].text);
    else {
      const script = `${enter(folder)}\n${joinWords(words)}${mustSucceed ? ' || exit' : ''}`;
      calls.push({ folder, variables, program: posix.basename(first?.text ?? ''), args, script });
    }
  }
  return calls;
}

export const enter = (folder: string): string =>
  `cd ${quote(posix.join(INSIDE.repo, folder))} || exit`;

export function moveTo(from: string, path: string): string {
  const folder = posix.join(from, path, '.').replace(/\/$/, '');
  if (/^[/~]/.test(path) || /^\.\.(?:\/|$)/.test(folder)) {
    throw new PermanentError(`The command leaves the repository, for ${JSON.stringify(path)}.`);
  }
  return folder;
}
