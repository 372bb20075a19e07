import { posix } from 'node:path';
import { PermanentError } from '../../domain/errors';
import type { Conventions } from '../../domain/ports/project-runner';
import type { Files } from '../../domain/ports/repo';
import { shellWord } from '../../domain/shell-word';
import { isIn, nearest, pathsOf, upwards } from '../repo-files';
import type { Project, Toolchain } from '../toolchain';
import { goTestCommand, goTestsIn } from './command';
import { bareGo, findGo, installGo } from './environment';
import { lockGo } from './lock';
import {
  folderOf,
  importsIn,
  isGoCode,
  isModuleFile,
  isTestFile,
  modulesIn,
  workspaceFolders,
} from './modules';

const ROOTS = ['go.mod', 'go.work'];

const conventions: Conventions = {
  isTest: (path) => path.endsWith('_test.go') || /(?:^|\/)testdata\//.test(path),
  isManifest: isModuleFile,
  isSource: (path) => /\.(?:go|s|c|h)$/.test(path),
  // Which modules take part, and which folders `./...` passes over.
  runnerSettings(path, text) {
    if (!isModuleFile(path) || path.endsWith('.sum')) return undefined;
    const directives = text.match(/^(?:module|use|ignore|godebug)\b[ \t]*(?:\([^)]*\)|.*)/gm);
    return directives
      ?.join(' ')
      .replace(/\/\/.*/g, '')
      .replace(/\s+/g, ' ');
  },
  testsReaching,
};

export const goToolchain: Toolchain = {
  name: 'go',
  fileNames: {
    languages: { go: /\.go$/ },
    projects: ['go.mod'],
    packages: /^go\.(?:work|sum)$/,
    checkSettings: /^\.golangci\../,
  },

  claim({ base, directory }) {
    if (!nearest(base, directory, ROOTS)) return Promise.resolve(0);
    const sources = pathsOf(base).filter((path) => isIn(directory, path) && isGoCode(path));
    const isRoot = ROOTS.some((name) => base.read(posix.join(directory, name)));
    return Promise.resolve(sources.length || Number(isRoot));
  },

  recognises: async ({ directory }, command) =>
    Promise.resolve(goTestsIn(directory, command).length > 0),
  locate: async (host) => (await findGo(host)).GOVERSION.replace(/^go/, 'Go '),
  programs: async (host) => bareGo(await findGo(host)),

  async plan(project, { testCommand }) {
    const { base, directory } = project;
    const command = testCommand ?? `go test ${await allPackages(project, directory || '.')}`;
    const folder = goTestsIn(directory, command)[0]?.folder ?? (directory || '.');
    if (!nearest(base, folder, ROOTS)) {
      throw new PermanentError('go test needs a go.mod, and there is none where it runs.');
    }
    const way = posix.relative(`/${directory}`, `/${folder}`);
    const packages = await allPackages(project, folder);
    const checks = ['go build', 'go vet'].map((name) => ({
      name,
      command: `${way && `cd ${shellWord(way)} && `}${name} ${packages}`,
    }));
    return { framework: 'go', command, checks };
  },

  conventions: () => Promise.resolve(conventions),
  install: installGo,
  lock: lockGo,
  test: (setup, _environment, only) => goTestCommand(setup, only),
};

/** `./...` stops at a module's edge, so in a workspace each module is named. */
async function allPackages({ base }: Project, folder: string): Promise<string> {
  const used = await workspaceFolders(base, folder);
  const ways = (used.length > 0 ? used : [folder]).map((at) =>
    posix.relative(`/${folder}`, `/${at}`),
  );
  return ways.map((way) => shellWord(way ? `./${way}/...` : './...')).join(' ');
}

/** The tests of the files' own packages, and of each package that imports one of those. */
async function testsReaching(files: Files, paths: string[]): Promise<string[]> {
  const modules = await modulesIn(files);
  const sources = pathsOf(files).filter(isGoCode);
  const packages = new Set(sources.map((path) => posix.dirname(path)));
  const importers = new Map<string, string[]>();
  for (const path of sources) {
    for (const name of importsIn((await files.readText(path)) ?? '')) {
      const folder = folderOf(modules, name);
      if (folder) (importers.get(folder) ?? importers.set(folder, []).get(folder))?.push(path);
    }
  }

  const tested = new Set<string>();
  const changed = new Set<string>();
  const reach = (path: string): void => {
    // Data belongs to the nearest package above it.
    const folder = upwards(posix.dirname(path)).find((at) => packages.has(at)) ?? '.';
    tested.add(folder);
    if (!conventions.isTest(path)) changed.add(folder);
  };
  (paths.some(isModuleFile) ? sources : paths).forEach(reach);
  for (const folder of changed) importers.get(folder)?.forEach(reach);
  const tests = sources.filter((path) => isTestFile(path) && tested.has(posix.dirname(path)));
  return [...new Set([...paths.filter((path) => tests.includes(path)), ...tests])];
}
