import { posix } from 'node:path';
import type { Files } from '../../../domain/ports/repo';
import { isIn, nearest, pathsOf, someFile } from '../../repo-files';
import { inTestFolder, isScript, isTestByName } from '../file-names';
import { importsIn, packageOf, resolveFile } from '../imports';
import { isRecord, type Manifest, scriptOf, stringsIn } from '../manifest';
import { findPackages, withDependencies } from '../packages';
import { type NodeStep, stepsOfScript } from '../commands/steps';

const OUTPUT_FOLDER = /^(?:\.\.?\/)+(?:dist|build|lib|out)(?:\/|$)/;
/** Install scripts that are for the maintainer's machine, or were run with the packages. */
const NOT_FOR_TESTS =
  /husky|git-?hooks|lefthook|ghooks|is-ci|patch-package|hooksPath|opencollective|only-allow|playwright/;

/**
 * What a maintainer's folder has and a clean copy lacks: the output of `postinstall`, and the builds
 * of packages whose entry files are not in the repository. They follow the code under test.
 */
export async function missingBuilds(repo: Files, steps: NodeStep[]): Promise<NodeStep[]> {
  const homes = new Set(
    steps.flatMap(
      ({ runner, folder }) => (runner && nearest(repo, folder, ['package.json'])) ?? [],
    ),
  );
  const packages = homes.size > 0 && (await findPackages(repo, [...homes][0] ?? '.'));
  if (!packages) return [];
  const { root, manifests } = packages;
  const run = async (folder: string, name: string): Promise<NodeStep[]> =>
    scriptOf(manifests.get(folder), name) ? stepsOfScript(repo, folder, name) : [];
  const needed = new Set(
    [...homes].flatMap((home) => withDependencies(packages, [home]).slice(0, -1)),
  );

  const found = await run(root, 'postinstall');
  for (const folder of withDependencies(packages, [...homes])) {
    if (folder !== root) found.push(...(await run(folder, 'postinstall')));
    const manifest = manifests.get(folder) ?? {};
    const isBuilt = (step: NodeStep): boolean =>
      step.role === 'build' && (step.folder === folder || step.folder === root);
    if (steps.some(isBuilt) || !lacksEntry(repo, folder, manifest)) continue;
    if (!needed.has(folder) && !(await testsLoadBuild(repo, folder, manifest))) continue;
    found.push(...(await run(folder, scriptOf(manifest, 'build') ? 'build' : 'prepare')));
  }
  return found
    .filter(
      ({ role, words }) =>
        role !== 'test' && role !== 'check' && !words.some(({ text }) => NOT_FOR_TESTS.test(text)),
    )
    .map((step) => ({ ...step, role: 'other' }));
}

function lacksEntry(repo: Files, folder: string, { main, exports }: Manifest): boolean {
  const entries = stringsIn((isRecord(exports) && exports['.']) || (exports ?? main));
  return entries.some(
    (path) => !/\*|\.d\.[cm]?ts$/.test(path) && !resolveFile(repo, posix.join(folder, path)),
  );
}

async function testsLoadBuild(repo: Files, folder: string, { name }: Manifest): Promise<boolean> {
  const tests = pathsOf(repo).filter(
    (at) => isIn(folder, at) && isScript(at) && (isTestByName(at) || inTestFolder(at)),
  );
  for (const test of tests) {
    const isBuild = (from: string): boolean => {
      if (!from.startsWith('.')) return packageOf(from) === name;
      const place = posix.join(posix.dirname(test), from).replace(/\/$/, '');
      return place === folder || (OUTPUT_FOLDER.test(from) && !resolveFile(repo, place));
    };
    if (await someFile(repo, [test], (text) => importsIn(text).some(isBuild))) return true;
  }
  return false;
}
