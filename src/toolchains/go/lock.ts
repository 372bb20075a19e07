import { join, posix } from 'node:path';
import type { Change, TextEdits } from '../../domain/ports/repo';
import { writeFiles } from '../../sandbox/run-folder';
import { installIsOff } from '../environment';
import { download } from '../installer';
import { pathsOf, textsOf } from '../repo-files';
import { readReportFile } from '../reports/report';
import { quote } from '../shell-words';
import type { Setup } from '../toolchain';
import { bareGo, findGo, isVendored, proxyAccess } from './environment';
import {
  folderOf,
  importsOf,
  isModuleFile,
  isStandard,
  type GoModule,
  moduleOf,
  modulesIn,
} from './modules';

/**
 * Gives `go get` a package that imports what the change newly needs. Unlike `go mod tidy`, that
 * touches no other line, and works while the project's own code does not compile.
 */
export async function lockGo(setup: Setup): Promise<Change> {
  const { base, tested, settings, cache, signal } = setup;
  const files = await textsOf(tested, isModuleFile);
  const modules = await modulesIn(tested);
  const needs: { folder: string; imports: string[] }[] = [];
  for (const module of modules.filter(({ folder }) => !isVendored(tested, folder))) {
    const imports = await unlockedImports(setup, modules, module);
    if (imports) needs.push({ folder: module.folder, imports });
  }
  if (needs.length === 0) return new Map();
  if (!settings.install) throw installIsOff(needs.flatMap(({ imports }) => imports));

  const go = await findGo(setup);
  const { folder: locked } = await cache.entry(
    ['go-lock', go.GOVERSION, files, needs],
    signal,
    async (draft, scratch) => {
      await writeFiles(join(draft, 'source'), files);
      for (const { folder, imports } of needs) {
        const lines = ['package sparclock', ...imports.map((name) => `import _ "${name}"`)];
        await writeFiles(join(draft, 'source', folder), { 'sparclock/a.go': lines.join('\n') });
      }
      const gets = needs.map(
        ({ folder }) => `(cd ${quote(`source/${folder}`)} && go get ./sparclock)`,
      );
      const step = {
        ...bareGo(go),
        name: 'go',
        progress: 'Updating go.mod and go.sum',
        script: [...gets, 'rm -rf modules'].join('\n'),
        access: proxyAccess(setup, go),
      };
      Object.assign(step.env, { GOSUMDB: go.GOSUMDB, GONOSUMDB: go.GONOSUMDB });
      await download(setup, step, draft, scratch);
    },
  );
  const edits: TextEdits = {};
  for (const { folder } of needs) {
    for (const path of ['go.mod', 'go.sum'].map((name) => posix.join(folder, name))) {
      const text = await readReportFile(join(locked, 'source', path), settings.outputLimitBytes);
      if (text && text !== files[path]) edits[path] = text;
    }
  }
  return base.changeOf(edits);
}

/** The imports from other modules whose sums may be missing. Undefined if there is nothing to do. */
async function unlockedImports(
  { base, tested, change, settings }: Setup,
  modules: GoModule[],
  module: GoModule,
): Promise<string[] | undefined> {
  const isOwn = (path: string): boolean => moduleOf(modules, path) === module;
  const isOutside = (name: string): boolean => !isStandard(name) && !folderOf(modules, name);
  if (settings.install && change.has(posix.join(module.folder, 'go.mod'))) {
    const all = (await importsOf(tested, pathsOf(tested).filter(isOwn))).filter(isOutside);
    return all.length + module.required.length > 0 ? all : undefined;
  }
  const now = (await importsOf(tested, [...change.keys()].filter(isOwn))).filter(isOutside);
  if (now.length === 0) return undefined;
  const before = new Set(await importsOf(base, pathsOf(base).filter(isOwn)));
  const added = now.filter((name) => !before.has(name));
  return added.length > 0 ? added : undefined;
}
