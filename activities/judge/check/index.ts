import type { CheckTaskOptions } from '../../../src/domain/check-task';
import { PermanentError } from '../../../src/domain/errors';
import type { ProjectRunner } from '../../../src/domain/ports/project-runner';
import type { Change, Repo } from '../../../src/domain/ports/repo';
import type { RepoEvidence } from '../../../src/domain/repo/evidence';
import { clipDiff, oneLine } from '../../../src/domain/repo/source-text';
import { artifactHeader, EVIDENCE_FILE, PATCH_FILE } from '../../../src/domain/sparc/artifacts';
import { Meter } from '../../../src/domain/sparc/budget';
import type { TaskMetrics } from '../../../src/domain/task';
import type { NewArtifact } from '../../../src/domain/task-writes';
import type { ReceivedMessage } from '../../../src/domain/workflow-contract';
import {
  CHECK_SUMMARY_FILE,
  checkPatch,
  INDEPENDENT_TESTS_FILE,
  isAccepted,
  reasonOf,
  SARIF_FILE,
  sarifOf,
  summaryOf,
  type CheckedPatch,
} from '../../../src/judge/check';
import { digestOf } from '../../../src/judge/repository/run-log';
import type { SparcDependencies } from '../../dependencies';
import { whileHeartbeating } from '../../heartbeat';
import { archiveIn, findRepository, type Repository } from '../../task/repository-intake';
import { TaskFiles } from '../../task/task-files';
import { unplannedProjectOf, withRepo } from '../../open-repo';
import { independentAuthorOf } from './independent';
import type { OnMainQueue, OnSandboxQueue } from '../../queues';

const MOST_LISTED = 20;
const DIFF_CHARACTERS = 12_000;

export interface PatchToCheck extends Pick<
  CheckTaskOptions,
  'job' | 'mutationSeconds' | 'independent' | 'budget'
> {
  repository: Repository;
  patchHash: string;
  requestHash: string;
  existingTests: 'keep' | 'update';
}

export interface CheckRuling {
  verdict: RepoEvidence['verdict'];
  isAccepted: boolean;
  /** The verdict with its reason, then a line for each thing that was not verified. */
  text: string;
  artifacts: NewArtifact[];
  summaryHash: string;
  /** The tests of the base that the patch changes, with their diff. */
  testChanges?: string;
  /** Of the independent tests. */
  usage: TaskMetrics;
}

export interface CheckActivities {
  findBaseOfPatch(message: ReceivedMessage, options: CheckTaskOptions): OnMainQueue<Repository>;
  /** Its runs are stored with the task, so a repeat goes on where it was. */
  judgeSentPatch(sent: PatchToCheck): OnSandboxQueue<CheckRuling>;
}

/** Says which side each run is on. A run that is already stored never comes here. */
function announcing(
  runner: ProjectRunner,
  whole: Change,
  say: (text: string) => void,
): ProjectRunner {
  const sideOf = (change: Change): string => {
    if (change.size === 0) return 'on the base';
    return digestOf(change) === digestOf(whole) ? 'with the patch' : 'on a variant of the patch';
  };
  let runs = 0;
  return {
    ...runner,
    test(workspace, ...rest) {
      say(`Run ${++runs}: the tests ${sideOf(workspace.change)}.`);
      return runner.test(workspace, ...rest);
    },
  };
}

async function artifactsOf(
  files: TaskFiles,
  { evidence, patch, independentTests }: CheckedPatch,
): Promise<Pick<CheckRuling, 'artifacts' | 'summaryHash'>> {
  const summaryHash = await files.put(summaryOf(evidence));
  const file = (name: string, mediaType: string, type: string, hash: string): NewArtifact => ({
    name,
    mediaType,
    metadata: { type },
    hash,
  });
  const own = (name: string, hash: string): NewArtifact => {
    const { mediaType, metadata } = artifactHeader(name);
    return file(name, mediaType, metadata.type as string, hash);
  };
  const sarif = await files.put(`${JSON.stringify(sarifOf(evidence), null, 2)}\n`);
  const tests = independentTests && (await files.put(independentTests));
  const artifacts = [
    own(PATCH_FILE, await files.put(patch)),
    ...(tests ? [file(INDEPENDENT_TESTS_FILE, 'text/x-diff', 'test', tests)] : []),
    file(CHECK_SUMMARY_FILE, 'text/markdown', 'summary', summaryHash),
    file(SARIF_FILE, 'application/sarif+json', 'sarif', sarif),
    { ...own(EVIDENCE_FILE, await files.putJson(evidence)), as: 'data' as const },
  ];
  return { artifacts, summaryHash };
}

async function testChangesOf(
  base: Repo,
  change: Change,
  { changedTests = [] }: RepoEvidence,
): Promise<string | undefined> {
  if (changedTests.length === 0) return undefined;
  const listed = changedTests
    .slice(0, MOST_LISTED)
    .map(({ test, how }) => `- ${oneLine(test)} ${how}`);
  const paths = new Set(changedTests.map(({ path }) => path));
  const diff = await base.diff(new Map([...change].filter(([path]) => paths.has(path))));
  return `${listed.join('\n')}\n\n${Buffer.from(diff).toString()}`.trimEnd();
}

export function createCheckActivities(deps: SparcDependencies): CheckActivities {
  return {
    findBaseOfPatch: (message, options) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(deps.store);
        const archive = (await archiveIn(files, message))?.bytes;
        const intake = { message, request: '', options, archive, callerTests: [] };
        const repository = await findRepository(deps, files, intake, signal);
        if (repository) return repository;
        throw new PermanentError('a check needs a repository, and this context has none.');
      }),

    judgeSentPatch: ({ repository, patchHash, requestHash, independent, budget, ...claim }) =>
      withRepo(deps, repository.base, async (repo) => {
        const { files, base } = repo;
        const { snapshot, builtOn } = repository.base;
        const change = await base.readPatch(await files.readBytes(patchHash));
        const project = await unplannedProjectOf(deps, repo);
        const runner = announcing(project.runner, change, (text) => project.onProgress?.(text));
        const meter = new Meter(budget);
        const checked = await checkPatch(
          { ...project, runner, testing: repository.testing },
          change,
          {
            ...claim,
            // A message whose only text is the patch says nothing of what that is meant to do.
            request: requestHash === patchHash ? '' : await files.read(requestHash),
            origin: { snapshot, builtOn },
            independent: independent ? await independentAuthorOf(deps, repo, meter) : undefined,
          },
        );
        const { evidence } = checked;
        const testChanges = await testChangesOf(base, change, evidence);
        const gaps = evidence.notVerified
          .slice(0, MOST_LISTED)
          .map((gap) => `Not verified: ${oneLine(gap, 600)}`);
        return {
          verdict: evidence.verdict,
          isAccepted: isAccepted(evidence),
          text: [
            `Verdict: ${evidence.verdict}. ${oneLine(reasonOf(evidence), 1500)}`,
            ...gaps,
          ].join('\n'),
          ...(await artifactsOf(files, checked)),
          testChanges: testChanges && clipDiff(project.strike(testChanges), DIFF_CHARACTERS),
          usage: meter.metrics,
        };
      }),
  };
}
