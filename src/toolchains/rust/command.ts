import { posix } from 'node:path';
import { isOperator, splitCommands, type Word } from '../shell-words';

/** The arguments of one `cargo test`, sorted by what they choose. */
export interface CargoTest {
  variables: Word[];
  /** Packages, features and profile, each as one word. */
  scope: string[];
  targets: string[];
  /** The filter, and what the test programs are told. */
  rest: string[];
}

export interface CargoStep {
  /** From the repository's root, which is ".". */
  folder: string;
  words: Word[];
  mustSucceed: boolean;
  test?: CargoTest;
}

const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const SHORT: Record<string, string> = { '-p': '--package', '-F': '--features', '-j': '--jobs' };
const TAKES_VALUE =
  /^(?:-Z|--(?:package|exclude|features|jobs|profile|target(?:-dir)?|manifest-path|config|test|bin|example|bench|color|message-format|format))$/;
const TARGET = /^--(?:lib|doc|all-targets|(?:bin|test|example|bench)(?:e?s|=.*))$/;
/** These would change the report's form or place, or are set by us. */
const DROPPED =
  /^(?:-q|-v+|--(?:quiet|verbose|color|message-format|format|no-?capture|show-output|no-fail-fast|target-dir|locked|frozen|offline))(?:=|$)/;

function withValues(args: string[]): string[] {
  const joined: string[] = [];
  for (const arg of args) {
    const last = joined.at(-1) ?? '';
    if (!TAKES_VALUE.test(last)) joined.push(SHORT[arg] ?? arg);
    else joined[joined.length - 1] = last === '-Z' ? last + arg : `${last}=${arg}`;
  }
  return joined.filter((arg) => !DROPPED.test(arg));
}

function asTest(words: Word[]): CargoTest | undefined {
  const start = words.findIndex(({ raw }) => !ASSIGNMENT.test(raw) && raw !== 'env');
  const [program = '', ...given] = words.slice(start).map(({ text }) => text);
  const [verb = '', ...args] = withValues(given.filter((arg, at) => at > 0 || arg[0] !== '+'));
  if (posix.basename(program) !== 'cargo' || !/^t(?:est)?$/.test(verb)) return undefined;
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const flags = own.filter((arg) => arg.startsWith('-'));
  return {
    variables: words.slice(0, start).filter(({ raw }) => raw !== 'env'),
    scope: flags.filter((flag) => !TARGET.test(flag)),
    targets: flags.filter((flag) => TARGET.test(flag)),
    rest: [...own.filter((arg) => !arg.startsWith('-')), ...args.slice(own.length)],
  };
}

/** A command's steps, up to its last `cargo test`. There are none if it has no such call. */
export function stepsOf(directory: string, command: string): CargoStep[] {
  const steps: CargoStep[] = [];
  let folder = directory || '.';
  for (const { words, mustSucceed } of splitCommands(command)) {
    if (words[0]?.text === 'cd' && words[1]) {
      const to = words[1].text;
      folder = /^[/~]/.test(to) ? '..' : posix.join(folder, to, '.').replace(/\/$/, '');
      continue;
    }
    const end = words.findIndex(isOperator);
    steps.push({ folder, words, mustSucceed, test: asTest(end < 0 ? words : words.slice(0, end)) });
  }
  return steps.slice(0, steps.findLastIndex(({ test }) => test) + 1);
}

/** The folder whose Cargo.toml a step starts from. */
export function manifestFolder({ folder, test }: CargoStep): string {
  const path = test?.scope.find((flag) => flag.startsWith('--manifest-path='))?.split('=')[1];
  return path ? posix.dirname(posix.join(folder, path)) : folder;
}
