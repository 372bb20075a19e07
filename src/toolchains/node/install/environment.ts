import { posix } from 'node:path';
import { PermanentError } from '../../../domain/errors';
import { installIsOff, NOTHING_TO_INSTALL } from '../../environment';
import { SYSTEM_PATH } from '../../jail';
import { JUNIT } from '../../junit';
import { INSIDE } from '../../places';
import { nearest, pathsOf, someFile, upwards } from '../../repo-files';
import type { Environment, Setup } from '../../toolchain';
import { inTestFolder, isScript, isTestByName } from '../file-names';
import { importsIn, packageOf } from '../imports';
import { readManifest, scriptVariables } from '../manifest';
import { findPackages } from '../packages';
import { plannedSteps, type NodeStep, testFolderOf } from '../commands/steps';
import { explainer, withPackages } from './layout';
import { chooseManager, findNpm, OFFLINE, workersTools } from './managers';

/** The folders of programs that a script in `folder` finds first. */
export const programFolders = (folder: string): string[] =>
  upwards(folder).map((at) => posix.join(INSIDE.repo, at, 'node_modules/.bin'));

export async function prepareNode(setup: Setup): Promise<Environment> {
  const { base, tested, plan, settings } = setup;
  const steps = await plannedSteps(setup);
  const folder = testFolderOf(steps) ?? setup.directory;
  const home = nearest(tested, folder, ['package.json']) ?? '.';
  const npm = findNpm(settings);
  const bare: Environment = {
    mounts: workersTools(settings),
    env: {
      ...scriptVariables((await readManifest(tested, home)) ?? {}, posix.join(INSIDE.repo, home)),
      PATH: [...programFolders(folder), SYSTEM_PATH].join(':'),
      ...OFFLINE,
    },
    hidden: [process.execPath, ...(npm ? [npm] : [])],
    summary: NOTHING_TO_INSTALL,
  };
  const packages = await findPackages(tested, folder);
  const committed = posix.join(packages?.root ?? '.', 'node_modules/');
  if (pathsOf(base).some((path) => path.startsWith(committed))) {
    return { ...bare, summary: 'The repository holds its own node_modules.' };
  }
  const manifests = [...(packages?.manifests.values() ?? [])];
  const always = manifests.flatMap(({ dependencies }) => Object.keys(dependencies ?? {}));
  const others = manifests.flatMap(({ devDependencies, optionalDependencies }) =>
    Object.keys({ ...devDependencies, ...optionalDependencies }),
  );
  const isEmpty = always.length + others.length === 0;
  if (isEmpty && ![JUNIT, 'node:test'].includes(plan.framework)) {
    throw new PermanentError(
      `The tests run with ${plan.framework}, but no package.json lists it. Add it to devDependencies.`,
    );
  }
  if (!packages) return bare;
  if (!settings.install) {
    const isNeeded = always.length > 0 || (!isEmpty && (await usesAny(setup, steps, others)));
    if (isNeeded) throw installIsOff([...new Set([...always, ...others])]);
    const hint = (name: string): string =>
      `${name} is not installed, because SPARC_REPO_INSTALL is off.`;
    return { ...bare, explain: explainer(others, hint) };
  }
  const manager = await chooseManager(tested, packages);
  // A workspace needs its links even with no dependencies, and a script may call its manager.
  if (isEmpty && manifests.length === 1 && manager.kind === 'npm') return bare;
  return withPackages(setup, packages, manager, bare);
}

/** Most development dependencies are linters and the like, which node:test can do without. */
async function usesAny(
  { base, plan }: Setup,
  steps: NodeStep[],
  names: string[],
): Promise<boolean> {
  const needed = steps.slice(0, steps.findLastIndex(({ runner }) => runner) + 1);
  const run = needed.filter(({ role }) => role !== 'check');
  if (![JUNIT, 'node:test'].includes(plan.framework) || run.some(({ runner }) => !runner))
    return true;
  const words = run.flatMap(({ runner }) =>
    [...(runner?.program ?? []), ...(runner?.args ?? [])].map(({ text }) => text),
  );
  const parts = [...words, ...plan.command.split(' ')].flatMap((word) => word.split(/[=/]/));
  if (parts.some((word) => names.includes(word))) return true;
  const tests = pathsOf(base).filter(
    (at) => isTestByName(at) || (inTestFolder(at) && isScript(at)),
  );
  return someFile(base, tests, (text) =>
    importsIn(text).some((from) => names.includes(packageOf(from))),
  );
}
