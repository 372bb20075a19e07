import { posix } from 'node:path';
import type { Conventions } from '../../domain/ports/project-runner';
import type { Files } from '../../domain/ports/repo';
import { pathsOf } from '../repo-files';
import { joinWords } from '../shell-words';
import { importsIn, resolveFile } from './imports';
import { isRecord } from './manifest';
import { isInstalled } from './packages';
import { readSettings, type Setting } from './run/configuration';
import type { NodeStep } from './commands/steps';

const CONFIGURATION =
  /(?:^|\/)(?:(?:jest|vitest|vite|ava|babel|nyc)\.(?:[\w-]+\.)*(?:config|setup|workspace|projects)\.[\w.-]+|\.(?:babel|swc|mocha|nyc|c8)rc[\w.]*|mocha\.opts|node\.config\.json)$/;
/** These decide what code is loaded in place of a package. */
const STANDS_IN =
  /(?:^|\/)(?:\.npmrc|\.yarnrc(?:\.yml)?|\.pnpmfile\.[cm]js)$|(?:^|\/)(?:node_modules|__mocks__)\//;
const LOADED_BY_FLAG =
  /(?:^|[\s"'=])(?:-[rc]|--(?:import|require|file|(?:experimental-)?loader|config|env-file[\w-]*|setupFiles\w*|globalSetup|test-global-setup))[\s="']+([^\s"';&|]+)/g;
const LOADED_BY_KEY =
  /(?:^|\.)(?:setupFiles\w*|global(?:Setup|Teardown)|(?:testE|e)nvironment|(?:testR|r)unner|testSequencer|testResultsProcessor|(?:snapshotR|r)esolver|preset|snapshotSerializers|transform|require|file|import|loader|nodeArguments|node-option)$/;
const SECTIONS = ['jest', 'mocha', 'ava', 'babel', 'nyc', 'c8'];

/** The files that the test command and the runner's configuration load around the tests. */
export async function setupFilesOf(
  repo: Files,
  steps: NodeStep[],
  given: Setting[],
): Promise<Set<string>> {
  const found = new Set<string>();
  const add = (folder: string, name: string): void => {
    const file = resolveFile(repo, posix.join(folder, name.replace(/^<rootDir>|^--[\w-]+=/, '')));
    if (file && posix.basename(file) !== 'package.json') found.add(file);
  };
  for (const { folder, prelude, words, call, runner } of steps) {
    const [program = '', ...args] = call.map(({ text }) => text);
    const isInterpreted = /^(?:node|tsx|ts-node|sh|bash)$/.test(program);
    // Other programs mean other things by these flags: `prettier -c src` checks that folder.
    const flags = runner || isInterpreted ? [...(runner?.wrappers ?? []), ...words] : [];
    const line = [...prelude, joinWords(flags)].join(' ');
    for (const [, name = ''] of line.matchAll(LOADED_BY_FLAG)) add(folder, name);
    if (runner) continue;
    const file = isInterpreted ? args.find((arg) => !arg.startsWith('-')) : program;
    if (file && (isInterpreted || file.includes('/'))) add(folder, file);
  }

  const settings = [...given];
  const configurations = pathsOf(repo).filter(
    (path) => CONFIGURATION.test(path) && !isInstalled(path),
  );
  for (const path of configurations) {
    settings.push(...(await readSettings(repo, path, '')));
    const text = (await repo.readText(path)) ?? '';
    for (const [, name = ''] of path.endsWith('.opts') ? text.matchAll(LOADED_BY_FLAG) : []) {
      add(posix.join(path, '../..'), name);
    }
    // A plugin's own configuration imports the plugin, which is the code under test.
    const shared = importsIn(text).filter((from) =>
      /^\.\.?\/.*(?:config|shared|base|jest|vitest|alias)/.test(from),
    );
    for (const from of shared.filter((one) => !/\/(?:src|lib)\//.test(one)))
      add(posix.dirname(path), from);
  }
  for (const { file, values } of settings.filter(({ key }) => LOADED_BY_KEY.test(key))) {
    for (const name of values.filter((one) => /[./]/.test(one) && /\w/.test(one))) {
      add(posix.dirname(file), name);
      // A configuration in a folder of its own usually sets the root as its `rootDir`.
      if (name.startsWith('<rootDir>')) add(posix.join(file, '../..'), name);
    }
  }
  return found;
}

export function runnerSettingsOf(
  steps: NodeStep[],
  setupFiles: Set<string>,
): Conventions['runnerSettings'] {
  const used = steps.flatMap(({ scripts }) => scripts);
  const usesVite = steps.some(({ runner }) => runner?.framework === 'vitest');

  const ofManifest = (folder: string, text: string): string | undefined => {
    const manifest: unknown = JSON.parse(text.replace(/^\uFEFF/, ''));
    if (!isRecord(manifest)) return undefined;
    const names = new Set([
      'test',
      ...used.filter((script) => script.folder === folder).map(({ name }) => name),
    ]);
    const scripts = Object.entries(isRecord(manifest.scripts) ? manifest.scripts : {})
      .filter(([name]) => names.has(name) || names.has(name.replace(/^(?:pre|post)/, '')))
      .sort(([a], [b]) => (a < b ? -1 : 1));
    const sections = SECTIONS.filter((name) => name in manifest).map((name) => [
      name,
      manifest[name],
    ]);
    return scripts.length + sections.length > 0 ? JSON.stringify([scripts, sections]) : undefined;
  };

  return (path, text) => {
    const name = posix.basename(path);
    if (setupFiles.has(path) || STANDS_IN.test(path)) return text;
    if (CONFIGURATION.test(path)) return usesVite || !name.startsWith('vite.') ? text : undefined;
    if (name !== 'package.json') return undefined;
    try {
      return ofManifest(posix.dirname(path), text);
    } catch {
      return text;
    }
  };
}
