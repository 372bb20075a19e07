import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Change } from '../../../domain/ports/repo';
import { installIsOff } from '../../environment';
import { readReportFile } from '../../reports/report';
import type { Setup } from '../../toolchain';
import { dependenciesOf } from '../manifest';
import { findPackages } from '../packages';
import { plannedSteps, testFolderOf } from '../commands/steps';
import { digest, type Inputs, readInputs } from './inputs';
import { runManager } from './install';
import { restoreLock } from './lock-files';
import { chooseManager, npmRegistry, toolsFor, yarnRegistry } from './managers';

const MOST_LOCK_BYTES = 256 * 1024 * 1024;

/** The lock file's change, where the patch alters what the manifests ask for. */
export async function updateLock(setup: Setup): Promise<Change> {
  const { base, tested, change } = setup;
  const directory = testFolderOf(await plannedSteps(setup)) ?? setup.directory;
  const touchesManifest = [...change.keys()].some((path) =>
    /(?:^|\/)(?:package\.json|pnpm-workspace\.yaml)$/.test(path),
  );
  const packages = touchesManifest && (await findPackages(tested, directory));
  const manager = packages && (await chooseManager(tested, packages));
  // A new project gets a lock file. One that has gone without stays so.
  const fresh = base.files.length === 0 ? '' : undefined;
  const original = manager && ((await tested.readText(manager.lockFile)) ?? fresh);
  if (!packages || !manager || typeof original !== 'string') return new Map();

  const inputs = await readInputs(tested, packages, manager);
  const before = await findPackages(base, directory);
  const requests = (all: Inputs): string =>
    digest(new Map([...all].filter(([path]) => path !== manager.lockFile)));
  // The base may ask for what we refuse, which the patch then mends.
  const asked = before && (await readInputs(base, before, manager).catch(() => undefined));
  if (asked && requests(asked) === requests(inputs)) return new Map();
  if (!setup.settings.install) {
    const known = new Set([...(before?.manifests.values() ?? [])].flatMap(dependenciesOf));
    const added = [...packages.manifests.values()]
      .flatMap(dependenciesOf)
      .filter((name) => !known.has(name));
    if (added.length > 0) throw installIsOff(added);
    return new Map();
  }

  const job = { setup, packages, manager, inputs, tools: await toolsFor(setup, manager) };
  const npm = await npmRegistry(setup);
  const yarn = manager.kind === 'yarn' ? await yarnRegistry(setup, manager) : undefined;
  const key = ['node lock', manager, digest(inputs), original];
  const { folder } = await setup.cache.entry(key, setup.signal, async (draft, scratch) => {
    const work = join(scratch, 'work');
    await runManager(job, true, work, scratch);
    const written = await readReportFile(join(work, manager.lockFile), MOST_LOCK_BYTES);
    await writeFile(
      join(draft, 'lock'),
      restoreLock(manager.kind, original, written, { npm, yarn }),
    );
  });
  const text = await readFile(join(folder, 'lock'), 'utf8');
  return text === original ? new Map() : base.changeOf({ [manager.lockFile]: text });
}
