import { posix } from 'node:path';
import { parse } from 'yaml';
import type { Files } from '../../../domain/ports/repo';
import { grammarOf, type Node, withTree } from '../../../syntax/parse';
import { upwards } from '../../repo-files';
import type { Word } from '../../shell-words';
import { isRecord, stringsIn } from '../manifest';
import type { NodeFramework, FrameworkCall } from '../commands/programs';

/** One key of a runner's configuration, with the strings that are written under it. */
export interface Setting {
  file: string;
  /** Such as `test.coverage.include`. */
  key: string;
  values: string[];
}

const SCRIPTS = ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'];
const named = (stem: string, endings: string[]): string[] => endings.map((one) => `${stem}.${one}`);

const DEFAULT_FILES: Record<NodeFramework, string[]> = {
  'node:test': [],
  jest: [...named('jest.config', [...SCRIPTS, 'json']), 'package.json'],
  vitest: [...named('vitest.config', SCRIPTS), ...named('vite.config', SCRIPTS)],
  mocha: [...named('.mocharc', ['cjs', 'js', 'yaml', 'yml', 'jsonc', 'json']), 'package.json'],
  ava: [...named('ava.config', SCRIPTS), 'package.json'],
};

/** The keys that say which files hold tests. */
export const TEST_GLOBS =
  /^(?:(?:.*\.)?test\.(?:typecheck\.)?include|(?:projects\.)?testMatch|spec|files)$/;
export const TEST_PATTERNS = /^(?:projects\.)?testRegex$/;

/** Flags whose value may be the next word. */
const WITH_VALUE: Record<NodeFramework, RegExp> = {
  'node:test':
    /^(?:-[rC]|--(?:require|import|(?:experimental-)?loader|conditions|env-file[\w-]*|disable-warning|(?:experimental-)?test-(?:concurrency|(?:name|skip)-pattern|reporter[\w-]*|shard|timeout|isolation|global-setup|coverage-\w+)))$/,
  vitest:
    /^(?:-[crt]|--(?:config|root|dir|mode|project|environment|pool|reporter|outputFile|exclude|shard|retry|bail|workspace|testNamePattern|\w+Timeout|m(?:ax|in)(?:Workers|Concurrency)|[\w.]+\.(?!enabled|only|all)\w+))$/,
  jest: /^-(?:[ctw]|-(?!(?:ci|coverage|verbose|silent|runInBand|forceExit|no-.*)$).*)$/,
  mocha:
    /^(?:-[rRtsgfuOnj]|--(?:require|reporter.*|timeouts?|slow|f?grep|ui|config|package|file|ignore|exclude|extension|retries|globals?|jobs|node-option|import|loader|opts))$/,
  ava: /^(?:-[cmT]|--(?:config|concurrency|match|timeout|node-arguments))$/,
};

/** The arguments that choose files. */
export function filesNamedBy({ framework, args }: FrameworkCall): Word[] {
  return args.filter(({ text }, at) => {
    const isVerb = framework === 'vitest' && at === 0 && /^(?:run|watch|dev)$/.test(text);
    const isValue =
      WITH_VALUE[framework].test(args[at - 1]?.text ?? '') && !args[at - 1]?.text.includes('=');
    return !text.startsWith('-') && !isVerb && !isValue && !/^(?:true|false)$/.test(text);
  });
}

export function flagValue(args: Word[], flag: RegExp): string | undefined {
  const at = args.findIndex(({ text }) => flag.test(text.split('=')[0] ?? ''));
  return at < 0 ? undefined : (/=(.*)/.exec(args[at]?.text ?? '')?.[1] ?? args[at + 1]?.text);
}

/** What a runner's configuration says, as far as can be told without running it. */
export async function configurationOf(
  repo: Files,
  folder: string,
  { framework, args }: FrameworkCall,
): Promise<Setting[]> {
  const given = flagValue(
    args,
    /^(?:jest|vitest)$/.test(framework) ? /^(?:-c|--config)$/ : /^--config$/,
  );
  const candidates = given
    ? [posix.join(folder, given)]
    : upwards(folder).flatMap((place) =>
        DEFAULT_FILES[framework].map((name) => posix.join(place, name)),
      );
  const file = candidates.find((path) => repo.read(path));
  return file ? readSettings(repo, file, framework) : [];
}

export async function readSettings(repo: Files, file: string, section: string): Promise<Setting[]> {
  const text = (await repo.readText(file)) ?? '';
  const grammar = grammarOf(file);
  if (grammar) return withTree(grammar, text, (root) => settingsInCode(file, root));
  try {
    const all: unknown = parse(text.replace(/^\s*\/\/.*/gm, ''), { logLevel: 'silent' });
    const isManifest = posix.basename(file) === 'package.json' && isRecord(all);
    return settingsInData(file, isManifest ? all[section] : all, []);
  } catch {
    // The runner will say what is wrong with it.
    return [];
  }
}

function settingsInData(file: string, data: unknown, keys: string[]): Setting[] {
  if (Array.isArray(data)) return data.flatMap((item) => settingsInData(file, item, keys));
  return Object.entries(isRecord(data) ? data : {}).flatMap(([key, value]) => [
    { file, key: [...keys, key].join('.'), values: stringsIn(value) },
    ...settingsInData(file, value, [...keys, key]),
  ]);
}

function settingsInCode(file: string, root: Node): Setting[] {
  const unquoted = (node: Node | null): string =>
    (node?.text ?? '').replace(/^['"`]|['"`]$/g, '').replace(/\\(.)/g, '$1');
  const keysOf = (node: Node | null): string[] =>
    node
      ? [
          ...keysOf(node.parent),
          ...(node.type === 'pair' ? [unquoted(node.childForFieldName('key'))] : []),
        ]
      : [];
  return root.descendantsOfType('pair').map((pair) => ({
    file,
    key: keysOf(pair).join('.'),
    values: (
      pair?.childForFieldName('value')?.descendantsOfType(['string', 'template_string']) ?? []
    ).map(unquoted),
  }));
}
