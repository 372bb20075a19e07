import type { Repo } from '../ports/repo';
import { resolveImport } from './imports';
import { folderOf, joinPath, nameOf } from './paths';

const CONFIGURATION =
  /^(?:package\.json|(?:jest|vitest|vite)\.[\w.]*(?:config|workspace)\.[\w.]+|\.?pytest\.(?:ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|conftest\.py)$/;
const LOADED_BY_FLAG =
  /(?:^|[\s"'=])(?:-[rc]|--(?:import|require|(?:experimental-)?loader|config|env-file[\w-]*|setupFiles\w*|globalSetup|test-global-setup))[\s="']+([^\s"';&|]+)/g;
const RUN_AS_STEP = /(?:^|[;&|])\s*(?:(?:node|tsx|sh|bash|python3?) +|(?=\.\/))([\w./@][\w./@-]*)/g;
const LOADED_BY_KEY =
  /\b(?:setupFiles\w*|global(?:Setup|Teardown)|(?:testE|e)nvironment|(?:testR|r)unner|testSequencer|resolver|preset|snapshotSerializers|transform|pytest_plugins)["']?\s*[:=]\s*(\[[^\]]*\]|\{[^}]*\}|\([^)]*\)|(?:[\w.]+\([^)]*\))|[^,\n]*)/g;
const PYTEST_PLUGIN = /(?:^|[\s"'])-p[\s"',]+([\w.]+)/g;

const captured = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, found = '']) => found);

/** The test scripts and those that they call, and the manifest's settings for jest. */
function partsOfManifest(text: string, command: string): { lines: string[]; settings: string } {
  try {
    const { scripts, jest } = JSON.parse(text) as { scripts?: object; jest?: unknown };
    const all = new Map(Object.entries(scripts ?? {}).map(([name, line]) => [name, String(line)]));
    const used = new Set([...command.split(/\s+/), 'test']);
    for (const name of used) {
      if (!all.has(name)) continue;
      for (const next of [`pre${name}`, ...(all.get(name)?.split(/[\s;&|"']+/) ?? [])])
        used.add(next);
    }
    const lines = [...used].flatMap((name) => all.get(name) ?? []);
    return { lines, settings: JSON.stringify(jest ?? {}) };
  } catch {
    return { lines: [], settings: '' };
  }
}

/** The files that the test scripts and the runner's configuration load around the tests. */
export async function setupFilesOf(
  repo: Pick<Repo, 'files' | 'readText'>,
  command = '',
): Promise<Set<string>> {
  const paths = new Set(repo.files.map(({ path }) => path));
  const exists = (path: string): boolean => paths.has(path);
  const found = new Set<string>();
  const inCommand = captured(command, LOADED_BY_FLAG).flatMap((name) => joinPath('', name) ?? []);
  const configurations = new Set([
    ...[...paths].filter((path) => CONFIGURATION.test(nameOf(path))),
    ...inCommand,
  ]);
  for (const path of configurations) {
    const text = (await repo.readText(path)) ?? '';
    const { lines, settings } =
      nameOf(path) === 'package.json'
        ? partsOfManifest(text, command)
        : { lines: [], settings: text };
    const names = [
      ...lines.flatMap((line) => [
        ...captured(line, LOADED_BY_FLAG),
        ...captured(line, RUN_AS_STEP),
      ]),
      ...captured(settings, LOADED_BY_KEY).flatMap((value) =>
        captured(value, /["'`]([^"'`\n]+)["'`]/g),
      ),
      ...[settings, command].flatMap((it) => captured(it, PYTEST_PLUGIN)),
    ];
    for (const name of names) {
      const relative = `./${name.replace('<rootDir>', '')}`;
      const places = [
        resolveImport(`${folderOf(path)}/.js`, relative, exists),
        // A configuration in a folder of its own usually sets the root as its `rootDir`.
        name.includes('<rootDir>') ? resolveImport('.js', relative, exists) : undefined,
        /\.[cm]?[jt]s(?:on)?$/.test(path)
          ? undefined
          : resolveImport(`${folderOf(path)}/.py`, name, exists),
      ];
      for (const place of places.flatMap((it) => it ?? [])) {
        found.add(place);
        // `--config` may name a configuration of any name.
        if (lines.length > 0) configurations.add(place);
      }
    }
  }
  return found;
}
