import type { PlanRequest } from '../../domain/ports/project-runner';
import type { Change, Files } from '../../domain/ports/repo';
import { isDocument, nameOf } from '../../domain/repo/paths';
import { scaffolded } from '../repository/new-project';
import type { JudgedProject, RunCache } from '../repository/run-log';

/** A base, and what its caller says of how it is tested. */
export interface UnplannedProject extends Omit<JudgedProject, 'plan' | 'scaffold'> {
  testing: PlanRequest;
}

/** Empty, or as a forge creates a repository: a README, a licence and a `.gitignore`. */
export const holdsNoProject = ({ files }: Files): boolean =>
  files.every(({ path }) => isDocument(path) || nameOf(path).startsWith('.git'));

function memoryCache(): RunCache {
  const runs = new Map<string, unknown>();
  return {
    get: (key) => Promise.resolve(runs.get(key)),
    put: (key, run) => Promise.resolve(void runs.set(key, run)),
  };
}

/** Asks the base how it is tested. Only a new project's patch has a say, and loses its scaffold. */
export async function planProject(
  { testing, cache = memoryCache(), ...given }: UnplannedProject,
  change: Change,
  isNew: boolean,
): Promise<{ project: JudgedProject; change: Change }> {
  const { base, runner } = given;
  const { change: rest, ...planned } = isNew
    ? await scaffolded({ base, change }, runner, testing)
    : { change, plan: await runner.plan(base, testing) };
  return { project: { ...given, cache, ...planned }, change: rest };
}
