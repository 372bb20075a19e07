import type { Change, TextEdits } from '../../domain/ports/repo';
import { someOf } from '../../domain/repo/report';
import { brokenIn } from '../runs';
import type { RepositoryRuns } from './covered-runs';
import type { Layers } from './run-log';
import { textsOf } from './split';
import { stubsFor } from './stubs';

/** The base with a patch's tests, and whatever else they need in order to load. */
export interface RedSide {
  /** Without the stand-ins. */
  kept: Layers;
  layers: Layers;
  stubs: TextEdits;
}

/**
 * Tests that do not load fail whatever they assert. So they get the packages that the patch adds,
 * and empty stand-ins for what they import, and have to fail by themselves where that loads them.
 */
export async function findRedSide(subject: RepositoryRuns): Promise<RedSide> {
  const { base, tests, code, conventions } = subject.patch;
  const wasBroken = brokenIn(await subject.run('base'));
  const scope = subject.focus ?? (await subject.wholeSuite());
  const loadErrors = async (layers: Layers, stubs?: string[]): Promise<string[]> => {
    const run = await subject.log.test({ step: 'red', stubs }, layers, scope);
    const broken = run.broken.filter(({ file }) => tests.has(file) || !wasBroken.has(file));
    const errors = broken.map(({ message }) => message);
    return run.outcome === 'no-report' ? [...errors, run.problem ?? ''] : errors;
  };
  const over = (more: Change): Layers => ({
    change: new Map([...tests, ...more]),
    tests,
    code: more,
  });

  let kept: Layers = { change: tests, tests };
  let errors = await loadErrors(kept);
  const manifests = new Map([...code].filter(([path]) => conventions.isManifest(path)));
  if (errors.length > 0 && manifests.size > 0) errors = await loadErrors((kept = over(manifests)));
  const unstubbed = { kept, layers: kept, stubs: {} };
  if (errors.length === 0 || subject.policy.job === 'tests') return unstubbed;

  const stubs = await stubsFor(base, await textsOf({ base }, tests), errors.join('\n'));
  const paths = Object.keys(stubs);
  if (paths.length === 0 || paths.some((path) => tests.has(path))) return unstubbed;
  const layers = over(new Map([...(kept.code ?? []), ...(await base.changeOf(stubs))]));
  if ((await loadErrors(layers, paths)).length > 0) return unstubbed;
  subject.gaps.add(
    `The new tests failed only on empty stand-ins in ${someOf(paths)}; on the base they do not load.`,
  );
  return { kept, layers, stubs };
}
