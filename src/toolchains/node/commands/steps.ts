import { posix } from 'node:path';
import { PermanentError } from '../../../domain/errors';
import type { TestPlan } from '../../../domain/ports/project-runner';
import type { Files } from '../../../domain/ports/repo';
import { nearest, someFile } from '../../repo-files';
import { isOperator, joinWords, literal, splitCommands, type Word } from '../../shell-words';
import type { Project } from '../../toolchain';
import { usesNodeTest } from '../file-names';
import { readManifest, scriptOf } from '../manifest';
import { findPackages } from '../packages';
import {
  asRunnerCall,
  isBuilder,
  isInstall,
  isLinter,
  type FrameworkCall,
  unwrap,
} from './programs';
import { asScriptCall, chosenBy, type ScriptCall, scriptsNamed } from './script-calls';

/** One call of a package's script. */
export interface PackageScript {
  name: string;
  folder: string;
}

/** One command, once package scripts are written out. */
export interface NodeStep {
  folder: string;
  /** Shell that sets the variables which it inherits. */
  prelude: string[];
  /** As written. */
  words: Word[];
  /** The program that it comes down to, and its arguments. */
  call: Word[];
  mustSucceed: boolean;
  /** The scripts that led here, outermost first. */
  scripts: PackageScript[];
  /** Tests cannot do without a `build`, have no need of a `check`, and may need any `other`. */
  role: 'test' | 'build' | 'check' | 'other';
  runner?: FrameworkCall;
}

type Context = Pick<NodeStep, 'folder' | 'prelude' | 'scripts'> & { wrappers: Word[] };

export const RUNNERS = 'node:test, jest, vitest, mocha or ava';

const MOST_COMMANDS = 2000;
const DEEPEST = 20;
const SHELL_BLOCK = /^(?:if|for|while|until|case|\{)$/;
const SHELL_STATE = /^(?:export|unset|set|ulimit|umask|source|\.)$/;
const CHECK_NAME =
  /(?:^|[^a-z])(?:\w*lint\w*|type-?check|check-?types|format|fmt|prettier|style|audit)(?:$|[^a-z])/i;
const BUILD_NAME =
  /(?:^|[^a-z])(?:pre|post)?(?:build|compile|bundle|generate|codegen)(?:$|[^a-z])/i;

export const testFolderOf = (steps: NodeStep[]): string | undefined => {
  const folders = new Set(steps.filter(({ runner }) => runner).map(({ folder }) => folder));
  return folders.size === 1 ? [...folders][0] : undefined;
};

export const refusal = (command: string, reason: string): PermanentError =>
  new PermanentError(
    `The test command ${JSON.stringify(command.slice(0, 200))} ${reason}. Give a testCommand that ` +
      `runs one of ${RUNNERS}, or one that writes JUnit XML with its testReport.`,
  );

/** Of a command with a JUnit report we need know nothing, so it is never refused. */
export const plannedSteps = ({
  base,
  directory,
  plan,
}: Project & { plan: TestPlan }): Promise<NodeStep[]> =>
  readSteps(base, directory, plan.command).catch((error: unknown) => {
    if (plan.testReport && error instanceof PermanentError) return [];
    throw error;
  });

/** The steps of a script that the caller did not name. One that we cannot follow stops no task. */
export const stepsOfScript = (repo: Files, folder: string, name: string): Promise<NodeStep[]> =>
  readSteps(repo, folder, `npm run ${name}`).catch((error: unknown) => {
    if (error instanceof PermanentError) return [];
    throw error;
  });

/** The commands that `command` comes down to, when it is typed in `directory`. */
export async function readSteps(
  repo: Files,
  directory: string,
  command: string,
): Promise<NodeStep[]> {
  let seen = 0;

  const enter = (folder: string, path: string): string => {
    const next = posix.join(folder, path, '.').replace(/\/$/, '');
    if (/^\.\.(?:\/|$)/.test(next) || /^[/~]/.test(path))
      throw refusal(command, 'leaves the repository');
    return next;
  };

  const expandLine = async (line: string, start: Context): Promise<NodeStep[]> => {
    if (start.scripts.length > DEEPEST)
      throw refusal(command, 'leads to a script that calls itself');
    const commands = splitCommands(line);
    if (commands.some(({ words }) => SHELL_BLOCK.test(words[0]?.raw ?? ''))) {
      return [stepOf(start, ['sh', '-c', line].map(literal), [], true)];
    }
    const steps: NodeStep[] = [];
    let context = start;
    for (const { words, mustSucceed } of commands) {
      if (++seen > MOST_COMMANDS) throw refusal(command, `leads to over ${MOST_COMMANDS} commands`);
      const [first, second] = words;
      if (first?.text === 'cd' && second) {
        context = { ...context, folder: enter(context.folder, second.text) };
      } else if (SHELL_STATE.test(first?.text ?? '') || unwrap(words).call.length === 0) {
        context = { ...context, prelude: [...context.prelude, joinWords(words)] };
      } else steps.push(...(await expandCommand(words, mustSucceed, context)));
    }
    return steps;
  };

  const expandCommand = async (
    words: Word[],
    mustSucceed: boolean,
    outer: Context,
  ): Promise<NodeStep[]> => {
    // `(cd api && npm test)`
    if (words.length === 1 && /^\(.*\)$/s.test(words[0]?.raw ?? '')) {
      return expandLine(joinWords(words).slice(1, -1), outer);
    }
    const end = words.findIndex(isOperator);
    const { variables, wrappers, call } = unwrap(end < 0 ? words : words.slice(0, end));
    if (isInstall(call)) return [];
    const prelude = [...outer.prelude, ...variables.map(({ raw }) => `export ${raw}`)];
    const context = { ...outer, prelude, wrappers: [...outer.wrappers, ...wrappers] };
    const scriptCall = asScriptCall(call);
    const inner = scriptCall && (await expandScripts(scriptCall, context));
    const runner =
      asRunnerCall(call, context.wrappers) ?? (await asPlainNodeTest(repo, context, call));
    if (runner) return [{ ...stepOf(context, words, call, mustSucceed), role: 'test', runner }];
    if (!inner) return [stepOf(outer, words, call, mustSucceed)];
    // What follows `|` or `||` is dropped only from tests, whose results come by another way.
    if (end < 0 || inner.some((step) => step.runner)) {
      return inner.map((step) => ({ ...step, mustSucceed: step.mustSucceed && mustSucceed }));
    }
    const role = inner.every((step) => step.role === 'check') ? 'check' : 'other';
    return [{ ...stepOf(outer, words, call, mustSucceed), role }];
  };

  /** Undefined if the call names no script and no program. */
  const expandScripts = async (
    call: ScriptCall,
    context: Context,
  ): Promise<NodeStep[] | undefined> => {
    const from = enter(context.folder, call.from ?? '.');
    const packages = call.filters.length > 0 && (await findPackages(repo, from));
    const folders = packages
      ? chosenBy(call.filters, packages, from)
      : [nearest(repo, from, ['package.json']) ?? from];
    const lists: NodeStep[][] = [];
    for (const words of call.scripts) {
      const [wanted, ...args] = words;
      const count = lists.length;
      for (const folder of folders) {
        const manifest = await readManifest(repo, folder);
        for (const main of scriptsNamed(wanted?.text ?? '', Object.keys(manifest?.scripts ?? {}))) {
          for (const name of [`pre${main}`, main, `post${main}`]) {
            const line = scriptOf(manifest, name);
            if (!line) continue;
            const whole = name === main ? `${line} ${joinWords(args)}` : line;
            const scripts = [...context.scripts, { name, folder }];
            lists.push(await expandLine(whole, { ...context, folder, scripts }));
          }
        }
      }
      const isProgram = asRunnerCall(words, []) ?? (isLinter(words) || isBuilder(words));
      if (lists.length > count || !call.orProgram || !isProgram) continue;
      for (const folder of packages ? folders : [from]) {
        lists.push(await expandCommand(words, true, { ...context, folder }));
      }
    }
    return lists.length > 0 ? lists.flat() : undefined;
  };

  return expandLine(command, { folder: directory || '.', prelude: [], scripts: [], wrappers: [] });
}

function stepOf(
  { folder, prelude, scripts }: Context,
  words: Word[],
  call: Word[],
  mustSucceed: boolean,
): NodeStep {
  // A program that we do not know is told by the name of its script or of its file.
  const isInterpreted = /^(?:node|tsx|ts-node|sh|bash)$/.test(call[0]?.text ?? '');
  const file =
    call.slice(isInterpreted ? 1 : 0).find(({ text }) => !text.startsWith('-'))?.text ?? '';
  const names = [posix.basename(file), scripts.at(-1)?.name ?? ''];
  const isNamed = (pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  const isCheck = isLinter(call) || isNamed(CHECK_NAME);
  const role = isCheck ? 'check' : isBuilder(call) || isNamed(BUILD_NAME) ? 'build' : 'other';
  return { folder, prelude, scripts, words, call, mustSucceed, role };
}

/** `node test.js`, where that file uses node:test. */
async function asPlainNodeTest(
  repo: Files,
  { folder, wrappers }: Context,
  [program, ...args]: Word[],
): Promise<FrameworkCall | undefined> {
  const file = args.at(-1)?.text;
  if (!program || !/^(?:node|tsx)$/.test(program.text) || !file) return undefined;
  if (!(await someFile(repo, [posix.join(folder, file)], usesNodeTest))) return undefined;
  return {
    framework: 'node:test',
    wrappers,
    program: [program],
    args: [literal('--test'), ...args],
  };
}
