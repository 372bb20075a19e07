import { posix } from 'node:path';
import { literal, type Word } from '../../shell-words';

export type NodeFramework = 'node:test' | 'jest' | 'vitest' | 'mocha' | 'ava';

/** A call of a test runner: how it is started, and what it is told. */
export interface FrameworkCall {
  framework: NodeFramework;
  /** Programs that start it, such as `nyc --all`. */
  wrappers: Word[];
  program: Word[];
  args: Word[];
}

const ASSIGNMENT = /^[A-Za-z_]\w*=/;
/** These only find a program or set variables, which the shell does faster. */
const FINDER = /^(?:npx|pnpx|env|cross-env|exec|time|corepack|(?:npm|pnpm|yarn) exec) /;
const WRAPPER = /^(?:c8|nyc|dotenv|dotenvx|env-cmd|xvfb-run|xvfb-maybe) /;
const KNOWN =
  /^(?:node|tsx|jest|vitest|_?mocha|ts-mocha|ava|react-scripts|npm|yarn|pnpm|npx|c8|nyc|cross-env|run-[sp]|npm-run-all)$/;
const LINTER =
  /^(?:eslint|tslint|jshint|jscs|oxlint|oxfmt|biome|rome|dprint|prettier|xo|(?:semi|neo|ts-)?standard|stylelint|markdownlint(?:-cli2)?|remark|cspell|tsd|dtslint|tstyche|flow|knip|publint|attw|size-limit|depcheck|madge|svelte-check|(?:npm|pnpm|yarn) audit) /;
const TYPE_CHECKER = /^(?:vue-)?ts(?:c|go)$/;
const BUILDER =
  /^(?:tsup|tsdown|tshy|unbuild|rollup|webpack|esbuild|babel|swc|microbundle|bunchee|pkgroll|make|node-gyp|vite build) /;
const HOUSEKEEPING =
  /^(?:echo|printf|true|:|exit|rm|rimraf|del|del-cli|mkdir|mkdirp|cp|mv|touch|sleep|clear) /;

export const nameOf = (word?: Word): string =>
  posix.basename(word?.text ?? '').replace(/(?<=.)@[^@]*$/, '');
const spoken = (words: Word[]): string =>
  `${[nameOf(words[0]), ...words.slice(1, 4).map(({ text }) => text)].join(' ')} `;

export const isAssignment = ({ raw }: Word): boolean => ASSIGNMENT.test(raw);
export const isInstall = (words: Word[]): boolean =>
  /^(?:(?:npm|pnpm|yarn) (?:ci|i|install) |yarn (?:--frozen-lockfile |--immutable )?$)/.test(
    spoken(words),
  );
export const isHousekeeping = (words: Word[]): boolean => HOUSEKEEPING.test(spoken(words));
export const isTypeChecker = (words: Word[]): boolean => TYPE_CHECKER.test(nameOf(words[0]));
export const isBuilder = (words: Word[]): boolean =>
  BUILDER.test(spoken(words)) || isTypeChecker(words);
export const isLinter = (words: Word[]): boolean =>
  LINTER.test(spoken(words)) ||
  (isTypeChecker(words) && words.some(({ text }) => /^--noEmit$/i.test(text)));

/** Separates the variables that a command sets, and its wrappers, from the program that it runs. */
export function unwrap(words: Word[]): { variables: Word[]; wrappers: Word[]; call: Word[] } {
  const start = words.findIndex((word) => !isAssignment(word));
  if (start < 0) return { variables: words, wrappers: [], call: [] };
  const [variables, call] = [words.slice(0, start), words.slice(start)];
  const finder = FINDER.exec(spoken(call))?.[0];
  const isWrapped = WRAPPER.test(spoken(call));
  const inner = call.findIndex((word, at) => {
    if (isWrapped)
      return at > 0 && !isAssignment(word) && KNOWN.test(nameOf(word).replace(/\.[cm]?js$/, ''));
    const isValue = /^(?:-p|--package|-u)$/.test(call[at - 1]?.text ?? '');
    return (
      !!finder && at >= finder.trim().split(' ').length && !isValue && !word.text.startsWith('-')
    );
  });
  if (inner < 0) return { variables, wrappers: [], call };
  const rest = unwrap(call.slice(inner));
  return {
    variables: [...variables, ...rest.variables],
    wrappers: [...(isWrapped ? call.slice(0, inner) : []), ...rest.wrappers],
    call: rest.call,
  };
}

export function asRunnerCall(words: Word[], wrappers: Word[]): FrameworkCall | undefined {
  const name = nameOf(words[0]).replace(/\.[cm]?js$/, '');
  const find = (pattern: RegExp): number => words.findIndex(({ text }) => pattern.test(text));
  const split = (
    framework: NodeFramework,
    at: number,
    program = words.slice(0, at + 1),
  ): FrameworkCall => ({
    framework,
    wrappers,
    program,
    args: words.slice(at + 1),
  });

  if (name === 'vitest' && /^(?:bench|typecheck|list)$/.test(words[1]?.text ?? ''))
    return undefined;
  if (name === 'jest' || name === 'vitest' || name === 'ava')
    return split(name, 0, [literal(name)]);
  if (/^(?:_|ts-)?mocha$/.test(name)) return split('mocha', 0, [literal(name)]);
  if (/^(?:react-scripts|craco)$/.test(name) && words[1]?.text === 'test') return split('jest', 1);
  if (name !== 'node' && name !== 'tsx') return undefined;
  if (find(/^--test$/) > 0) return split('node:test', 0, [literal(name)]);
  const runner =
    /(?:(?:^|\/)node_modules\/(?:.*\/)?_?|^\$\(yarn bin )(jest|vitest|mocha)(?:\.m?js|\))?$/;
  const at = find(runner);
  return at < 0 ? undefined : split(runner.exec(words[at]?.text ?? '')?.[1] as NodeFramework, at);
}
