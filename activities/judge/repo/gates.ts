import { PermanentError, refusalOf } from '../../../src/domain/errors';
import type { Ruling } from '../../../src/domain/judge/ruling';
import type { TestPlan } from '../../../src/domain/ports/project-runner';
import type { Change, Repo } from '../../../src/domain/ports/repo';
import type { RepoEvidenceRun } from '../../../src/domain/repo/evidence';
import { someOf } from '../../../src/domain/repo/report';
import { clipDiff, oneLine } from '../../../src/domain/repo/source-text';
import type { TextRef } from '../../../src/domain/content';
import { failureReport } from '../../../src/judge/faults';
import { judge } from '../../../src/judge/judge';
import { refusedUnrun } from '../../../src/judge/judgement';
import { redFaults } from '../../../src/judge/red';
import { judgeNewTests } from '../../../src/judge/repository/new-tests';
import { digestOf, pathsThatDiffer } from '../../../src/judge/repository/run-log';
import type { RepositorySubject } from '../../../src/judge/repository/subject';
import { textsOf } from '../../../src/judge/repository/split';
import { namesOf } from '../../../src/judge/runs';
import type { SparcDependencies } from '../../dependencies';
import type { TaskFiles } from '../../task/task-files';
import { rulingOf } from '../ruling';
import {
  openChange,
  policyOf,
  subjectOf,
  withRepo,
  type OpenRepo,
  type ProjectRef,
} from '../../open-repo';
import type { OnSandboxQueue } from '../../queues';

/** New tests that stood up on the base. */
export interface RedTests {
  /** The stored change that holds them, with any package that they need. */
  changeHash: string;
  /** The same as `TextEdits` in JSON, for a prompt. */
  textsHash: string;
  failuresHash: string;
  paths: string;
  passed: number;
  failed: number;
  /** The files of code that came with them, and that are no part of red. */
  leftOut?: string;
  plan: TestPlan;
  /** For the job `tests`: those that fail on the code as it is. */
  failing?: string;
}

export type RedRuling = { runsHash: string } & ({ problem: string } | { tests: RedTests });

/** What the runs are called in the evidence. */
export type RunLabel = Pick<RepoEvidenceRun, 'step' | 'candidate'>;

export interface RepoRuling extends Ruling {
  /** What was judged: the change as it was given, with its lock files brought in line. */
  changeHash: string;
  runsHash: string;
  /** Equal for two changes with the same tests. Absent, like the plan, if it could not be run at all. */
  testsDigest?: string;
  plan?: TestPlan;
  amendmentsHash?: string;
  /** Of the last run of the patch, if it got as far as one. */
  tests?: { passed: number; failed: number };
}

export interface GateActivities {
  /** The red gate. It keeps the test part of a change. `request` is given if a model wrote it. */
  judgeRepoTests(
    ref: ProjectRef,
    changeHash: string,
    request?: TextRef[],
  ): OnSandboxQueue<RedRuling>;
  /** The whole judge, on tests and code together. */
  judgeRepoChange(
    ref: ProjectRef,
    changeHash: string,
    label: RunLabel,
    frozenHash?: string,
  ): OnSandboxQueue<RepoRuling>;
}

const DIFF_CHARACTERS = 12_000;

function storeRuns(
  files: TaskFiles,
  { log }: RepositorySubject,
  label?: RunLabel,
): Promise<string> {
  const labelled = [...log.records].map(([key, run]) => [
    key,
    run.step === 'green' ? { ...run, ...label } : run,
  ]);
  return files.putJson(labelled);
}

const diffOf = async (base: Repo, change: Change): Promise<string> =>
  clipDiff(Buffer.from(await base.diff(change)).toString(), DIFF_CHARACTERS);

export function createGateActivities(deps: SparcDependencies): GateActivities {
  const { snapshots, projectRunner } = deps;

  async function open(repo: OpenRepo, ref: ProjectRef, change: Change): Promise<RepositorySubject> {
    const { base, files, signal } = repo;
    const sent = await openChange(deps, files, ref.callerTestsHash);
    const edited = pathsThatDiffer(sent, change).find((path) => ref.callerTests?.includes(path));
    if (edited) throw new PermanentError(`it changes ${edited}, which the caller sent`);
    const locked = ref.plan
      ? await projectRunner.lock({ base, change }, ref.plan, { signal })
      : change;
    return subjectOf(deps, repo, ref, locked);
  }

  async function judgeTests(
    repo: OpenRepo,
    ref: ProjectRef,
    change: Change,
    changeHash: string,
    request?: string,
  ): Promise<RedRuling> {
    const { files, base } = repo;
    const drafted = await subjectOf(deps, repo, ref, change);
    const { tests, code, conventions, plan } = drafted.patch;
    // Models like to write the fix along with its tests. It has to wait until they are red.
    const mayStay = ([path]: [string, unknown]): boolean =>
      ref.job === 'tests' || conventions.isManifest(path);
    const subject = await open(
      repo,
      ref,
      drafted.withScaffold(new Map([...[...code].filter(mayStay), ...tests])),
    );
    const judged = await judgeNewTests(subject, await policyOf(files, ref), request);
    const runsHash = await storeRuns(files, subject);
    if (judged.problem !== undefined) return { runsHash, problem: judged.problem };

    const { red } = judged;
    const kept = ref.job === 'tests' ? subject.patch.change : (await subject.redSide()).kept.change;
    const leftOut = [...code.keys()].filter((path) => !kept.has(path) || tests.has(path));
    const failing = namesOf(red.failing);
    return {
      runsHash,
      tests: {
        changeHash: await snapshots.putChange(
          files.task.caller,
          subject.withScaffold(kept),
          changeHash,
        ),
        textsHash: await files.putJson(await textsOf({ base }, subject.withScaffold(tests))),
        failuresHash: await files.put(failureReport(redFaults(red))),
        paths: someOf([...tests.keys()]),
        passed: red.tests.length - failing.length,
        failed: failing.length + red.unloaded.length,
        leftOut: leftOut[0] && someOf(leftOut),
        failing: failing[0] && someOf(failing),
        plan,
      },
    };
  }

  async function storeAmendments(
    repo: OpenRepo,
    ref: ProjectRef,
    { patch: { base, tests } }: RepositorySubject,
    frozenHash: string,
  ): Promise<string | undefined> {
    const frozen = (
      await subjectOf(deps, repo, ref, await openChange(deps, repo.files, frozenHash))
    ).patch.tests;
    const paths = pathsThatDiffer(frozen, tests).filter((path) => frozen.has(path));
    if (paths.length === 0) return undefined;
    const [before, after] = [await base.extend(frozen), base.with(tests)];
    const secrets = await deps.secrets.of(repo.base);
    const amendments = paths.map(async (path) => {
      const diff = await diffOf(before, new Map([[path, after.read(path) ?? null]]));
      return { path, diff: secrets.strike(diff) };
    });
    return repo.files.putJson(await Promise.all(amendments));
  }

  async function judgeChange(
    repo: OpenRepo,
    ref: ProjectRef,
    given: Change,
    givenHash: string,
    label: RunLabel,
    frozenHash?: string,
  ): Promise<RepoRuling> {
    const { files, base } = repo;
    const subject = await open(repo, ref, given);
    const judgement = await judge(subject, await policyOf(files, ref));
    const { change, tests, plan } = subject.patch;
    const edited = new Map([...tests].filter(([path]) => base.read(path)));
    const last = [...subject.log.records.values()].findLast(
      ({ step, rerun }) => step === 'green' && !rerun,
    );
    return {
      ...(await rulingOf(files, judgement, ref.callerTests, async () =>
        (await deps.secrets.of(base)).strike(await diffOf(base, edited)),
      )),
      changeHash: await snapshots.putChange(
        files.task.caller,
        subject.withScaffold(change),
        givenHash,
      ),
      runsHash: await storeRuns(files, subject, label),
      testsDigest: digestOf(tests).slice(0, 16),
      plan,
      amendmentsHash: frozenHash && (await storeAmendments(repo, ref, subject, frozenHash)),
      tests: last && { passed: last.passed, failed: last.failed },
    };
  }

  // The base has run, so what cannot be installed or planned now is the change's doing, and its author's to mend.
  return {
    judgeRepoTests: (ref, changeHash, said) =>
      withRepo(deps, ref, async (repo) => {
        const { files } = repo;
        const request = said && (await files.resolve<string[]>(said)).join('\n');
        const change = await openChange(deps, files, changeHash);
        const ruling = await judgeTests(repo, ref, change, changeHash, request).catch(refusalOf);
        if (!(ruling instanceof PermanentError)) return ruling;
        return { runsHash: await files.putJson([]), problem: oneLine(ruling.message, 1000) };
      }),

    judgeRepoChange: (ref, changeHash, label, frozenHash) =>
      withRepo(deps, ref, async (repo) => {
        const { files } = repo;
        const change = await openChange(deps, files, changeHash);
        const ruling = await judgeChange(repo, ref, change, changeHash, label, frozenHash).catch(
          refusalOf,
        );
        if (!(ruling instanceof PermanentError)) return ruling;
        const refused = await rulingOf(files, refusedUnrun(ruling.message));
        return { ...refused, changeHash, runsHash: await files.putJson([]) };
      }),
  };
}
