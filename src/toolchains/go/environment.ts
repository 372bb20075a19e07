import { existsSync, realpathSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { PermanentError } from '../../domain/errors';
import type { Files } from '../../domain/ports/repo';
import { writeFiles } from '../../sandbox/run-folder';
import { enter } from '../command-line';
import { didInstall, installIsOff, nodeMounts, NOTHING_TO_INSTALL, tool } from '../environment';
import { type Access, download, mountPaths, netrc } from '../installer';
import { sameInside } from '../jail';
import { INSIDE } from '../places';
import { ask, remembered } from '../programs';
import { isIn, nearest, partOf, pathsOf, textsOf } from '../repo-files';
import { quote } from '../shell-words';
import type { Environment, Host, Setup } from '../toolchain';
import { addLayer, COMPILE_ONLY, GO_CACHE, importsLayer } from './build-cache';
import { goTestLine, goTestsIn } from './command';
import {
  folderOf,
  importsOf,
  isGoCode,
  isModuleFile,
  isStandard,
  type GoModule,
  moduleOf,
  modulesIn,
  provides,
  workspaceFolders,
} from './modules';

const OLDEST_GO = 'go1.20';
const MODULES = '/sparc/go-modules';
const MOST_IMPORTS = 1000;
const EMPTY_MODULE = { files: { 'go.mod': 'module warm\n' }, folder: '.' };
/** What every test binary imports, so a repository that imports no more needs no second layer. */
const COMMON =
  'bufio bytes context errors flag fmt io math math/rand os path/filepath reflect regexp runtime slices sort strconv strings sync testing time unicode unicode/utf8'.split(
    ' ',
  );

const goSchema = z.object({
  GOROOT: z.string(),
  GOVERSION: z.string(),
  GOPROXY: z.string(),
  GOSUMDB: z.string(),
  GONOSUMDB: z.string(),
});

export type Go = z.infer<typeof goSchema>;

export const findGo = remembered(async (host): Promise<Go> => {
  const cure = "Install Go 1.20 or later on the worker's PATH.";
  const args = ['env', '-json', ...goSchema.keyof().options];
  const printed = await ask(host, 'go', args, { GOTOOLCHAIN: 'local' });
  if (!printed?.startsWith('{')) throw new PermanentError(`Go was not found. ${cure}`);
  const go = goSchema.parse(JSON.parse(printed));
  if (go.GOVERSION.localeCompare(OLDEST_GO, 'en', { numeric: true }) < 0) {
    throw new PermanentError(`${go.GOVERSION} is too old. ${cure}`);
  }
  return { ...go, GOROOT: realpathSync(go.GOROOT) };
});

/** Go with no modules and nothing compiled. */
export function bareGo({ GOROOT }: Go): Environment {
  const programs = ['go', 'gofmt'].filter((name) => existsSync(join(GOROOT, 'bin', name)));
  const links = programs.map((name) => tool(name, join(GOROOT, 'bin', name)));
  return {
    mounts: [...nodeMounts(), sameInside(GOROOT), ...links],
    env: {
      GOROOT,
      GOCACHE: GO_CACHE,
      GOMODCACHE: '/tmp/go-modules',
      GOTOOLCHAIN: 'local',
      GOPROXY: 'off',
      // go.sum is still checked, and a module that it lacks is not built.
      GOSUMDB: 'off',
      GOFLAGS: '-buildvcs=false',
    },
    hidden: [GOROOT],
    summary: NOTHING_TO_INSTALL,
  };
}

export function proxyAccess({ settings }: Host, go: Go): Access {
  // "direct" would run git against whatever host a go.mod names.
  const GOPROXY = go.GOPROXY.replace(/(?:^|[,|])direct\b.*/, '') || 'off';
  const proxies = GOPROXY.split(/[,|]/);
  return {
    env: {
      GOPROXY,
      GOVCS: '*:off',
      GOFLAGS: '-modcacherw',
      GOMODCACHE: `${INSIDE.packages}/modules`,
    },
    mounts: [netrc(settings), ...mountPaths(proxies)],
    values: proxies,
  };
}

export const isVendored = (files: Files, folder: string): boolean =>
  files.read(posix.join(folder, 'vendor/modules.txt')) !== undefined;

export async function installGo(setup: Setup): Promise<Environment> {
  const { base, tested, settings, directory, plan } = setup;
  const go = await findGo(setup);
  const tests = goTestsIn(directory, plan.command);
  const modules = await modulesIn(tested);
  const used = await modulesUsedFrom(tested, modules, [directory, ...tests.map((at) => at.folder)]);
  const online = used.filter(({ folder }) => {
    const workspace = nearest(tested, folder, ['go.work']);
    return !isVendored(tested, workspace ?? folder);
  });
  const required = [...new Set(online.flatMap((module) => module.required))].filter(
    (name) => !used.some((module) => module.name === name),
  );
  if (required.length > 0 && !settings.install) throw installIsOff(required);

  const files = await textsOf(tested, isModuleFile);
  let environment = await addLayer(setup, bareGo(go), {
    ...importsLayer('common', EMPTY_MODULE, COMMON, []),
    what: "Go's standard library",
    inputs: go.GOVERSION,
  });
  if (required.length > 0) {
    const { folder, reused } = await downloadModules(setup, go, files, online);
    environment = {
      ...environment,
      mounts: [...environment.mounts, { at: MODULES, host: join(folder, 'modules') }],
      env: { ...environment.env, GOMODCACHE: MODULES },
      summary: didInstall(reused, 'the modules that go.mod requires'),
    };
  }

  const sources = pathsOf(base).filter(
    (path) => isGoCode(path) && used.includes(moduleOf(modules, path) as GoModule),
  );
  const imports = (await importsOf(base, sources))
    .filter((name) => isStandard(name) || required.some((module) => provides(module, name)))
    .filter((name) => !folderOf(used, name))
    .filter((name) => !/^(?:all|std|cmd|tool|work)$|\.\.|\binternal\b/.test(name))
    .slice(0, MOST_IMPORTS);
  const words = tests.flatMap(({ flags }) => flags.map(({ text }) => text));
  const flags = ['-race', '-trimpath'].filter((flag) => words.includes(flag));
  if (flags.length > 0 || imports.some((name) => !COMMON.includes(name))) {
    const module =
      online[0] && required.length > 0 ? { files, folder: online[0].folder } : undefined;
    environment = await addLayer(setup, environment, {
      ...importsLayer('imports', module ?? EMPTY_MODULE, ['testing', ...imports], flags),
      what: 'the Go packages that the project imports',
    });
  }

  // With one package, any change compiles it again.
  if (new Set(sources.map((path) => posix.dirname(path))).size < 2) return environment;
  const vets = plan.checks.filter(({ command }) => /^go vet [\w./ '-]+$/.test(command));
  return addLayer(setup, environment, {
    name: 'base',
    what: 'the project',
    script: [
      ...tests.map((test) => goTestLine({ ...test, rest: [] }, COMPILE_ONLY)),
      ...vets.map(({ command }) => `${enter(directory)}\n${command}`),
    ].join('\n'),
    fill: (folder) => base.checkOut(folder, partOf(setup.change, isModuleFile)),
    inputs: [base.digest, files],
  });
}

/** The modules that the go command reads when it starts in any of these folders. */
async function modulesUsedFrom(
  files: Files,
  modules: GoModule[],
  folders: string[],
): Promise<GoModule[]> {
  const used = new Set<string | undefined>();
  for (const folder of folders) {
    used.add(moduleOf(modules, `${folder}/`)?.folder);
    const workspace = nearest(files, folder, ['go.work']);
    for (const at of workspace ? await workspaceFolders(files, workspace) : []) used.add(at);
  }
  const found = modules.filter(({ folder }) => used.has(folder));
  // A command that we cannot read, such as `make test`, may enter any module below it.
  const isBelow = ({ folder }: GoModule): boolean => folders.some((top) => isIn(top, folder));
  return found.length > 0 ? found : modules.filter(isBelow);
}

function downloadModules(
  setup: Setup,
  go: Go,
  files: Record<string, string>,
  modules: GoModule[],
): Promise<{ folder: string; reused: boolean }> {
  const script = modules
    .map(({ folder }) => `(cd ${quote(`source/${folder}`)} && go mod download)`)
    .join('\n');
  const inputs = ['go-modules', go.GOVERSION, files, script];
  return setup.cache.entry(inputs, setup.signal, async (draft, scratch) => {
    await writeFiles(join(draft, 'source'), files);
    await mkdir(join(draft, 'modules'));
    const step = { ...bareGo(go), name: 'go', script, access: proxyAccess(setup, go) };
    await download(setup, step, draft, scratch);
  });
}
