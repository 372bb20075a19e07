import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { PermanentError } from '../../../domain/errors';
import type { Files } from '../../../domain/ports/repo';
import { nodeMounts, tool } from '../../environment';
import { build, download } from '../../installer';
import { type Mount, sameInside } from '../../jail';
import { INSIDE } from '../../places';
import { ask, programPath, remembered } from '../../programs';
import type { Settings } from '../../settings';
import { quote } from '../../shell-words';
import type { Host } from '../../toolchain';
import { type ManagerKind, type Packages, PNPM_WORKSPACE } from '../packages';
import { accessFor, readRegistries } from './access';

export interface Manager {
  kind: ManagerKind;
  /** What a person types. */
  program: 'npm' | 'pnpm' | 'yarn';
  /** Exact, or a major version. Absent for the worker's own npm. */
  version?: string;
  /** From the repository's root. It need not exist. */
  lockFile: string;
}

export const NPM_FLAGS =
  '--ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error';

export const OFFLINE = { npm_config_offline: 'true', npm_config_update_notifier: 'false' };

const LOCK_FILES = [
  ['pnpm', 'pnpm-lock.yaml'],
  ['npm', 'npm-shrinkwrap.json'],
  ['npm', 'package-lock.json'],
  ['yarn', 'yarn.lock'],
] as const;
const VERSION = String.raw`\d+(?:\.\d+){0,2}(?:-[\w.]+)?`;
/** The pnpm that writes each format of lock file. */
const PNPM_OF_LOCK: Record<string, string> = { '5.3': '6', '5.4': '7', '6.0': '8', '6.1': '8' };
const MANAGER_FOLDER = `${INSIDE.tools}/manager`;

/** By `packageManager`, or else by the lock file and its format. */
export async function chooseManager(repo: Files, { root, manifests }: Packages): Promise<Manager> {
  const textOf = (name: string): Promise<string | undefined> =>
    repo.readText(posix.join(root, name));
  const has = (name: string): boolean => repo.read(posix.join(root, name)) !== undefined;
  const field = manifests.get(root)?.packageManager ?? '';
  const [, named, pinned] = new RegExp(`^(npm|pnpm|yarn)@[v^~]?(${VERSION})?`).exec(field) ?? [];
  const program =
    (named as Manager['program'] | undefined) ??
    LOCK_FILES.find(([, name]) => has(name))?.[0] ??
    (has(PNPM_WORKSPACE) ? 'pnpm' : has('.yarnrc.yml') ? 'yarn' : 'npm');
  const names = LOCK_FILES.flatMap(([owner, name]) => (owner === program ? name : []));
  const lockName = names.find(has) ?? names.at(-1) ?? '';
  const found = { program, lockFile: posix.join(root, lockName) };
  if (program === 'npm') return { ...found, kind: program, version: pinned };

  const lock = (await textOf(lockName)) ?? '';
  if (program === 'pnpm') {
    const format = /^lockfileVersion: ['"]?([\d.]+)/m.exec(lock)?.[1] ?? '';
    return { ...found, kind: program, version: pinned ?? PNPM_OF_LOCK[format] ?? '10' };
  }
  const settings = await textOf('.yarnrc.yml');
  const committed = /^yarnPath:.*yarn-(\d+\.\d+\.\d+)\.c?js/m.exec(settings ?? '')?.[1];
  const format = Number(/^__metadata:\n +version: (\d+)/m.exec(lock)?.[1] ?? 0);
  const ofLock = format > 6 ? '4' : format > 4 ? '3' : format > 0 ? '2' : '1';
  const version = pinned ?? committed ?? (!lock && settings !== undefined ? '4' : ofLock);
  return { ...found, kind: parseInt(version) > 1 ? 'berry' : 'yarn', version };
}

/** The folder of the worker's own npm. */
export function findNpm(settings: Settings): string | undefined {
  const program = programPath(settings, 'npm');
  return [
    ...(program ? [dirname(dirname(program))] : []),
    join(dirname(process.execPath), '../lib/node_modules/npm'),
  ].find((folder) => existsSync(join(folder, 'bin/npm-cli.js')));
}

/** Node, and npm if the worker has it. */
export function workersTools(settings: Settings): Mount[] {
  const npm = findNpm(settings);
  return [...nodeMounts(), ...(npm ? [sameInside(npm), ...npmLinks(npm)] : [])];
}

const npmLinks = (folder: string): Mount[] =>
  ['npm', 'npx'].map((name) => tool(name, `${folder}/bin/${name}-cli.js`));

/** npm's default registry. Lock files name it, and each installer reads it as "my registry". */
export const npmRegistry = remembered(async ({ settings, signal }) => {
  const npm = findNpm(settings);
  if (!npm) throw new PermanentError("npm was not found. Install it on the worker's PATH.");
  // With --global it reads no project's settings. It refuses one path for both other files.
  const noSettings = ['--global', '--userconfig=/dev/null', '--globalconfig=/dev/null/npmrc'];
  const address = await ask(
    { settings: { ...settings, variables: {} }, signal },
    process.execPath,
    [join(npm, 'bin/npm-cli.js'), 'config', 'get', 'registry', ...noSettings],
    { npm_config_update_notifier: 'false', npm_config_logs_max: '0' },
  );
  if (!address || !URL.canParse(address)) {
    throw new Error('"npm config get registry" fails on the worker.');
  }
  return address.replace(/\/?$/, '/');
});

/** Yarn 1's default registry, which its lock files name. */
export async function yarnRegistry(host: Host, manager: Manager): Promise<string> {
  const mounts = await toolsFor(host, manager);
  const inputs = ['yarn registry', manager.version];
  const { folder } = await host.cache.entry(inputs, host.signal, async (draft, scratch) => {
    const step = {
      name: 'yarn',
      script: 'yarn --silent config get registry >address',
      mounts,
      env: MANAGER_VARIABLES.yarn,
      progress: 'Asking Yarn for its default registry',
    };
    await build(host, step, draft, scratch);
  });
  return new URL(await readFile(join(folder, 'address'), 'utf8')).href;
}

/** Node, npm and the project's manager, which comes from the registry and never from the project. */
export async function toolsFor(host: Host, { kind, program, version }: Manager): Promise<Mount[]> {
  const own = workersTools(host.settings);
  const registry = await npmRegistry(host);
  if (!version) return own;
  const name = kind === 'berry' ? '@yarnpkg/cli-dist' : program;
  const inputs = ['node manager', process.arch, name, version];
  const { folder } = await host.cache.entry(inputs, host.signal, async (draft, scratch) => {
    const get = (wanted: string): string =>
      `npm install --prefix . --no-save ${NPM_FLAGS} ${quote(`${name}@${wanted}`)}`;
    // Not every release of Yarn 2 and later is in the registry.
    const fallback = kind === 'berry' ? ` || ${get(String(parseInt(version)))}` : '';
    const step = {
      name: 'npm',
      script: `${get(version)}${fallback}\nrm -f node_modules/.package-lock.json`,
      mounts: own,
      access: accessFor('npm', await readRegistries(host.settings, registry)),
      progress: `Downloading ${program} ${version}`,
    };
    await download(host, step, draft, scratch);
  });
  const modules = `${MANAGER_FOLDER}/node_modules`;
  // Since version 12, pnpm is a native program in a package for each platform.
  const scope = join(folder, 'node_modules/@pnpm');
  const native = existsSync(scope) && readdirSync(scope).find((one) => one.startsWith('exe.'));
  const links =
    kind === 'npm'
      ? npmLinks(`${modules}/npm`)
      : [tool(program, native ? `${modules}/@pnpm/${native}/pnpm` : `${modules}/.bin/${program}`)];
  const others = own.filter(({ at }) => !links.some((link) => link.at === at));
  return [...others, { at: MANAGER_FOLDER, host: folder }, ...links];
}

/** Keeps each manager from fetching, or handing over to, another version of itself. */
export const MANAGER_VARIABLES: Record<ManagerKind, Record<string, string>> = {
  npm: { npm_config_update_notifier: 'false' },
  pnpm: Object.fromEntries(
    ['manage_package_manager_versions', 'verify_deps_before_run', 'update_notifier']
      .flatMap((name) => [`npm_config_${name}`, `pnpm_config_${name}`])
      .map((name) => [name, 'false']),
  ),
  yarn: { YARN_IGNORE_PATH: '1', YARN_DISABLE_SELF_UPDATE_CHECK: 'true' },
  berry: {
    YARN_IGNORE_PATH: '1',
    YARN_ENABLE_TELEMETRY: '0',
    YARN_ENABLE_GLOBAL_CACHE: '0',
    YARN_ENABLE_MIRROR: '0',
    YARN_ENABLE_IMMUTABLE_INSTALLS: '0',
  },
};
