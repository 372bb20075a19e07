import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { runnerFolder } from '../../../sandbox/run-folder';
import { notFromRegistry } from '../../environment';
import { build, download } from '../../installer';
import { type Mount, sameInside } from '../../jail';
import { INSIDE } from '../../places';
import { isIn, pathsOf } from '../../repo-files';
import { quote } from '../../shell-words';
import type { Setup } from '../../toolchain';
import { scriptOf } from '../manifest';
import type { Packages } from '../packages';
import { accessFor, addressesOf, readRegistries, type Registries } from './access';
import { digest, type Inputs, readInputs, writeInputs } from './inputs';
import { lockForDownload, withoutAddresses } from './lock-files';
import { type Manager, MANAGER_VARIABLES, NPM_FLAGS, npmRegistry, toolsFor } from './managers';

/** Tools write in these folders of node_modules, so each run gets empty ones. */
export const TOOL_CACHES = ['.cache', '.vite', '.vite-temp', '.vitest', '.tmp', '.astro'];
/** Lists the packages whose install scripts failed. */
export const UNBUILT = '.unbuilt';

interface Job {
  setup: Setup;
  packages: Packages;
  manager: Manager;
  tools: Mount[];
  inputs: Inputs;
}

/** Each takes the locked versions, and resolves only what the lock file lacks. */
function downloadCommand({ kind, version = '' }: Manager, onlyLock: boolean): string {
  switch (kind) {
    case 'npm':
      return `npm install ${NPM_FLAGS}${onlyLock ? ' --package-lock-only' : ''}`;
    case 'pnpm':
      return `pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile --reporter=append-only${onlyLock ? ' --lockfile-only' : ''}`;
    case 'yarn': {
      // Yarn 1 calls a busy registry's packages missing. Only its verbose output has the status.
      const install =
        'yarn install --ignore-scripts --ignore-engines --non-interactive --no-progress';
      const statuses = `grep -o 'status code [45]..' /tmp/yarn.log | sort -u >&2`;
      return `${install} || ${install} --verbose >/tmp/yarn.log 2>&1 || { ${statuses}; exit 1; }`;
    }
    case 'berry':
      if (parseInt(version) === 2) return 'yarn install --skip-builds';
      return `yarn install --mode=${onlyLock ? 'update-lockfile' : 'skip-build'}`;
  }
}

/** Downloads and builds the packages, once for the same inputs. The folder mirrors the repository. */
export async function installPackages(
  setup: Setup,
  packages: Packages,
  manager: Manager,
): Promise<{ folder: string; reused: boolean; tools: Mount[] }> {
  const inputs = await readInputs(setup.tested, packages, manager);
  const tools = await toolsFor(setup, manager);
  const patches = patchesFor(setup, packages);
  const job = { setup, packages, manager, tools, inputs };
  const key = ['node packages', process.arch, process.versions.modules, manager];
  const entry = await setup.cache.entry(
    [...key, digest(inputs), digest(patches)],
    setup.signal,
    async (draft, scratch) => {
      const registries = await runManager(job, false, draft, scratch);
      await forgetRegistries(job, registries, draft);
      await writeInputs(draft, patches);
      await runInstallScripts(job, patches.size > 0, draft, scratch);
      for (const folder of packages.manifests.keys()) {
        const modules = join(draft, folder, 'node_modules');
        if (!existsSync(modules)) continue;
        if ((await realpath(modules)) !== modules) throw notFromRegistry('The lock file', folder);
        for (const name of TOOL_CACHES) {
          await rm(join(modules, name), { recursive: true, force: true });
          await mkdir(join(modules, name));
        }
      }
    },
  );
  return { ...entry, tools };
}

/** Managers write whole paths into what they install, so they work where the tests will run. */
function inPlace({ packages, tools }: Job, folder: string): { enter: string; mounts: Mount[] } {
  return {
    enter: `cd ${quote(posix.join(INSIDE.repo, packages.root))}`,
    mounts: [...tools, { at: INSIDE.repo, host: folder, writable: true }],
  };
}

/** Has the manager download into `folder`, or only resolve, with no package's code run. */
export async function runManager(
  job: Job,
  onlyLock: boolean,
  folder: string,
  scratch: string,
): Promise<Registries> {
  const { setup, manager, inputs } = job;
  const registries = await readRegistries(setup.settings, await npmRegistry(setup));
  const files = new Map(inputs);
  const lock = inputs.get(manager.lockFile);
  if (typeof lock === 'string')
    files.set(manager.lockFile, lockForDownload(manager.kind, lock, registries));
  await writeInputs(folder, files);
  const { enter, mounts } = inPlace(job, folder);
  const step = {
    name: manager.program,
    script: `${enter}\n${downloadCommand(manager, onlyLock)}`,
    mounts,
    env: MANAGER_VARIABLES[manager.kind],
    access: accessFor(manager.kind, registries),
    ...(onlyLock && { progress: `Updating ${manager.lockFile}` }),
  };
  await download(setup, step, folder, scratch);
  return registries;
}

/** A manager's own records hold the registry's address, which may hold a token. */
async function forgetRegistries(
  { setup, packages, manager }: Job,
  registries: Registries,
  folder: string,
): Promise<void> {
  const modules = join(folder, packages.root, 'node_modules');
  const lock = join(folder, manager.lockFile);
  const unneeded = [join(modules, '.package-lock.json'), join(modules, '.yarn-integrity')];
  if (manager.kind === 'npm' || manager.kind === 'yarn') unneeded.push(lock);
  for (const path of unneeded) await rm(path, { force: true });
  const records = [lock, join(modules, '.modules.yaml'), join(modules, '.pnpm/lock.yaml')];
  const usual = await npmRegistry(setup);
  for (const path of records.filter((one) => existsSync(one))) {
    const text = withoutAddresses(manager.kind, await readFile(path, 'utf8'));
    const strike = (rest: string, address: string): string => rest.replaceAll(address, usual);
    await writeFile(path, addressesOf(registries).reduce(strike, text));
  }
}

/** The files for patch-package, if the project runs it after each install. */
function patchesFor({ tested }: Setup, { root, manifests }: Packages): Inputs {
  const scripts = ['postinstall', 'prepare'].map((name) => scriptOf(manifests.get(root), name));
  if (!scripts.some((line) => line?.includes('patch-package'))) return new Map();
  const paths = pathsOf(tested).filter(
    (at) => isIn(posix.join(root, 'patches'), at) && at.endsWith('.patch'),
  );
  return new Map(paths.map((path) => [path, tested.read(path)?.bytes ?? '']));
}

/**
 * Many install scripts only download something, such as a browser, that the tests may never use.
 * So one that fails stops nothing: the others are run one by one, and it is named.
 */
async function runInstallScripts(
  job: Job,
  isPatched: boolean,
  folder: string,
  scratch: string,
): Promise<void> {
  const { kind, program } = job.manager;
  const rebuild = kind === 'pnpm' ? 'pnpm --recursive rebuild' : 'npm rebuild';
  const unbuilt = `${INSIDE.repo}/${UNBUILT}`;
  const lines =
    kind === 'berry'
      ? [
          `yarn rebuild | sed -n "s/.* \\(@\\?[^ @]*\\)@[^ ]* couldn't be built.*/\\1/p" >${unbuilt}`,
        ]
      : [
          `names=$(node ${INSIDE.runner}/scripted-packages.cjs)`,
          `[ -z "$names" ] || ${rebuild} || for name in $names; do`,
          `  ${rebuild} "$name" || echo "$name" >>${unbuilt}`,
          'done',
        ];
  const { enter, mounts } = inPlace(job, folder);
  // node-gyp would download the headers that lie beside Node.
  const prefix = dirname(dirname(process.execPath));
  const step = {
    name: program,
    script: [enter, ...(isPatched ? ['node_modules/.bin/patch-package'] : []), ...lines].join('\n'),
    mounts: [
      ...mounts,
      sameInside(join(prefix, 'include/node')),
      { at: INSIDE.runner, host: runnerFolder('repo') },
    ],
    env: {
      ...MANAGER_VARIABLES[kind],
      CI: 'true',
      npm_config_nodedir: prefix,
      npm_config_offline: 'true',
      npm_config_side_effects_cache: 'false',
    },
    hidden: [process.execPath],
    progress: "Running the packages' install scripts",
  };
  await build(job.setup, step, folder, scratch);
}
