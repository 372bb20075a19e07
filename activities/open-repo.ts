import type { PlanRequest, TestPlan } from '../src/domain/ports/project-runner';
import { NO_CHANGE, type Change, type Repo } from '../src/domain/ports/repo';
import type { Targets } from '../src/domain/repo/evidence';
import type { JobKind } from '../src/domain/repo/job';
import { DEFAULT_MUTATION_SECONDS } from '../src/domain/sparc/options';
import { scaffolded } from '../src/judge/repository/new-project';
import type { JudgedProject, RunCache } from '../src/judge/repository/run-log';
import { RepositorySubject } from '../src/judge/repository/subject';
import type { Policy } from '../src/judge/subject';
import type { SparcDependencies } from './dependencies';
import { whileHeartbeating } from './heartbeat';
import { TaskFiles } from './task/task-files';

/** A task's repository as its workflow knows it, with all that is large by hash. */
export interface ProjectRef extends Pick<
  Policy,
  'existingTests' | 'callerTests' | 'mutationSeconds'
> {
  snapshot: string;
  job: JobKind;
  /** Absent until the base has run, and in a task that runs nothing. */
  plan?: TestPlan;
  /** In place of a plan, for a project that starts from nothing: each change brings its own. */
  newProject?: PlanRequest;
  targetsHash?: string;
  /** The stored change that holds the caller's tests as they were sent. */
  callerTestsHash?: string;
}

export const isTested = ({ plan, newProject }: ProjectRef): boolean => !!(plan ?? newProject);

export interface OpenRepo {
  files: TaskFiles;
  base: Repo;
  signal: AbortSignal;
}

/** Runs a step on a snapshot, which this worker may never have seen. */
export function withRepo<T>(
  { store, snapshots }: SparcDependencies,
  { snapshot }: Pick<ProjectRef, 'snapshot'>,
  work: (repo: OpenRepo) => Promise<T>,
): Promise<T> {
  return whileHeartbeating(async (signal) => {
    const files = await TaskFiles.open(store);
    return work({ files, base: await snapshots.open(files.task.caller, snapshot), signal });
  });
}

export async function openChange(
  { snapshots }: SparcDependencies,
  files: TaskFiles,
  hash?: string,
): Promise<Change> {
  return hash === undefined ? NO_CHANGE : snapshots.openChange(files.task.caller, hash);
}

/** Runs are kept with the task, so a step that is repeated after a kill goes on where it was. */
function runCacheOf({ store }: SparcDependencies, files: TaskFiles): RunCache {
  const { id } = files.task;
  return {
    async get(key) {
      const hash = await store.replies.get(id, `run:${key}`);
      return typeof hash === 'string' ? files.readJson(hash) : undefined;
    },
    put: async (key, value) =>
      void (await store.replies.put(id, `run:${key}`, await files.putJson(value))),
  };
}

export async function projectOf(
  deps: SparcDependencies,
  repo: OpenRepo,
  plan: TestPlan | undefined,
): Promise<JudgedProject> {
  if (!plan) throw new Error('the base has not been run.');
  return { ...(await unplannedProjectOf(deps, repo)), plan };
}

export async function unplannedProjectOf(
  deps: SparcDependencies,
  { files, base, signal }: OpenRepo,
): Promise<Omit<JudgedProject, 'plan'>> {
  const secrets = await deps.secrets.of(base);
  return {
    base,
    signal,
    runner: deps.projectRunner,
    cache: runCacheOf(deps, files),
    strike: (text) => secrets.strike(text),
    onProgress: (text) =>
      void files
        .say(text)
        .catch((error: unknown) => deps.logger.warn('A status was not stored', { error })),
  };
}

export async function policyOf(files: TaskFiles, ref: ProjectRef): Promise<Policy> {
  const { job, existingTests, callerTests, targetsHash } = ref;
  const { mutationSeconds = DEFAULT_MUTATION_SECONDS } = ref;
  const targets = targetsHash ? await files.readJson<Targets>(targetsHash) : undefined;
  return { job, existingTests, callerTests, targets, mutationSeconds };
}

export async function subjectOf(
  deps: SparcDependencies,
  repo: OpenRepo,
  ref: ProjectRef,
  change: Change,
): Promise<RepositorySubject> {
  const policy = await policyOf(repo.files, ref);
  if (!ref.newProject)
    return RepositorySubject.open(await projectOf(deps, repo, ref.plan), change, policy);
  const { base, plan, ...parts } = await scaffolded(
    { base: repo.base, change },
    deps.projectRunner,
    ref.newProject,
  );
  const project = await projectOf(deps, { ...repo, base }, plan);
  return RepositorySubject.open({ ...project, scaffold: parts.scaffold }, parts.change, policy);
}
