import { PermanentError } from '../../src/domain/errors';
import type { PlanRequest } from '../../src/domain/ports/project-runner';
import { NO_CHANGE, type Repo, type RepoFile } from '../../src/domain/ports/repo';
import { isRepoEvidence, type RepoBase } from '../../src/domain/repo/evidence';
import { isRepositoryArchive, jobOfRequest, type JobKind } from '../../src/domain/repo/job';
import { nameOf } from '../../src/domain/repo/paths';
import { mainLanguageOf } from '../../src/domain/repo/file-names';
import { EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import type { SparcTaskOptions } from '../../src/domain/sparc/options';
import type { ReceivedMessage } from '../../src/domain/workflow-contract';
import type { SparcDependencies } from '../dependencies';
import type { TaskFiles } from './task-files';

export interface Repository {
  base: RepoBase;
  job: JobKind;
  /** Where the base has the very test files that the caller attached. */
  sentTargets?: string[];
  /** How the caller wants it tested. */
  testing: PlanRequest;
  /** That of most of its code. */
  language: string;
}

/** Kept with each task, for its retries and follow-ups. */
type Origin = { snapshot: string; builtOn?: string } & Omit<PlanRequest, never>;

type ReceivedFile = ReceivedMessage['files'][number];

const ORIGIN_KEY = 'repository';
const TASKS_CONSIDERED = 20;
const HEADER_ONLY = { includeArtifacts: false, historyLength: 0 };

export async function archiveIn(
  files: TaskFiles,
  message: ReceivedMessage,
): Promise<{ file: ReceivedFile; bytes: Uint8Array } | undefined> {
  for (const file of message.files) {
    const bytes = await files.readBytes(file.hash);
    if (isRepositoryArchive(bytes)) return { file, bytes };
  }
  return undefined;
}

/** The base of an earlier task. A Reset's successor has none of its own. */
async function originOf({ store }: SparcDependencies, id?: string): Promise<Origin | undefined> {
  for (let depth = 0; id !== undefined && depth < TASKS_CONSIDERED; depth++) {
    const origin = await store.replies.get(id, ORIGIN_KEY);
    if (origin) return origin as Origin;
    id = (await store.tasks.record(id))?.predecessorId;
  }
  return undefined;
}

/** Stored again even if unchanged, so that the snapshot outlives the task that it came from. */
async function adopt(
  { snapshots }: SparcDependencies,
  files: TaskFiles,
  origin: Origin,
  patchHash?: string,
): Promise<Origin> {
  const { caller } = files.task;
  const base = await snapshots.open(caller, origin.snapshot);
  const change = patchHash ? await base.readPatch(await files.readBytes(patchHash)) : NO_CHANGE;
  return { ...origin, snapshot: await snapshots.withChange(caller, origin.snapshot, change) };
}

/** The repository as the latest task of the context left it: with its patch, if it completed. */
async function originInContext(
  deps: SparcDependencies,
  files: TaskFiles,
  referenceIds: string[],
): Promise<Origin | undefined> {
  const { tasks } = deps.store;
  const { id, caller, contextId, createdAt } = files.task;
  const referenced = referenceIds
    .slice(0, TASKS_CONSIDERED)
    .map((it) => tasks.get(caller, it, HEADER_ONLY));
  const page = await tasks.list(caller, { contextId, limit: TASKS_CONSIDERED, ...HEADER_ONLY });
  const before = page.tasks.filter((task) => task.id !== id && task.createdAt <= createdAt);
  for (const task of [...(await Promise.all(referenced)), ...before]) {
    const origin = await originOf(deps, task?.id);
    if (!task || !origin) continue;
    const hash = (await tasks.artifactHashes(caller, task.id))[EVIDENCE_FILE];
    const evidence = hash && task.status.state === 'completed' && (await files.readJson(hash));
    // A review completes whatever the verdict on its patch.
    const stands = isRepoEvidence(evidence) && !['failed', 'unproven'].includes(evidence.verdict);
    if (!stands || !evidence.patch) return adopt(deps, files, origin);
    return adopt(deps, files, { ...origin, builtOn: task.id }, evidence.patch.sha256);
  }
  return undefined;
}

/** Undefined unless the repository holds each of these files already, under its name. */
async function placesOf(
  files: TaskFiles,
  repo: Repo,
  tests: Intake['callerTests'],
): Promise<string[] | undefined> {
  const places: string[] = [];
  for (const { name, hash } of tests) {
    const bytes = await files.readBytes(hash);
    const isSame = ({ path }: RepoFile): boolean =>
      nameOf(path) === nameOf(name) &&
      Buffer.compare(repo.read(path)?.bytes ?? Buffer.of(), bytes) === 0;
    const found = repo.files.find(isSame);
    if (!found) return undefined;
    places.push(found.path);
  }
  return places;
}

export interface Intake {
  message: ReceivedMessage;
  request: string;
  options: Partial<Omit<SparcTaskOptions, 'retry'>> & { retry?: { taskId: string } };
  archive?: Uint8Array;
  callerTests: Pick<ReceivedFile, 'name' | 'hash'>[];
}

/** The repository that a task works on, if any. A retry gets the very snapshot that was used before. */
export async function findRepository(
  deps: SparcDependencies,
  files: TaskFiles,
  { message, request, options, archive, callerTests }: Intake,
  signal: AbortSignal,
): Promise<Repository | undefined> {
  const { snapshots, store } = deps;
  const { id, caller } = files.task;
  const sent = async (): Promise<Origin | undefined> => {
    if (options.newProject) return { snapshot: await snapshots.ofNothing(caller) };
    if (archive) return { snapshot: await snapshots.fromArchive(caller, archive, signal) };
    if (options.repo) return { snapshot: await snapshots.fromUrl(caller, options.repo, signal) };
    return originInContext(deps, files, message.referenceTaskIds);
  };
  const retried = await originOf(deps, options.retry?.taskId);
  const origin = await (retried ? adopt(deps, files, retried) : sent());
  const { testCommand, testReport, checks, directory } = options;
  const chosen = JSON.parse(
    JSON.stringify({ testCommand, testReport, checks, directory }),
  ) as PlanRequest;
  if (!origin) {
    const [option] = [
      ...(options.job ? ['job'] : []),
      ...(options.engine === 'agent' ? ['engine "agent"'] : []),
      ...Object.keys(chosen),
    ];
    if (!option) return undefined;
    throw new PermanentError(`the option ${option} needs a repository, and this context has none.`);
  }
  const kept = await store.replies.put(id, ORIGIN_KEY, { ...origin, ...chosen });
  const { snapshot, builtOn, ...testing } = kept as Origin;
  const repo = await snapshots.open(caller, snapshot);
  if (testing.directory === '.') delete testing.directory;
  const folder = testing.directory ? `${testing.directory}/` : '';
  const paths = repo.files.map(({ path }) => path).filter((path) => path.startsWith(folder));
  if (folder && paths.length === 0) {
    throw new PermanentError(
      `the option directory names "${testing.directory}", and the repository has no such folder.`,
    );
  }

  const asked = options.deliverable === 'tests' ? 'tests' : (options.job ?? jobOfRequest(request));
  const inBase = await placesOf(files, repo, callerTests);
  // Attached tests that are new go through red. Those that the base has already are what must pass.
  const ofTests = inBase ? 'make-pass' : 'fix';
  const goesByTests = callerTests.length > 0 && (asked === 'fix' || asked === 'make-pass');
  return {
    base: { digest: repo.digest, snapshot, files: repo.files.length, builtOn },
    job: repo.files.length === 0 ? 'fix' : goesByTests ? ofTests : asked,
    sentTargets: goesByTests ? inBase : undefined,
    testing,
    language: mainLanguageOf(deps.projectRunner.fileNames, paths),
  };
}
