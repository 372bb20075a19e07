import type { StoredPatch } from '../../activities/judge/repo/delivery';
import type { RedTests, RepoRuling, RunLabel } from '../../activities/judge/repo/gates';
import { isCloser } from '../../src/domain/judge/ruling';
import { EVIDENCE_FILE, PATCH_FILE } from '../../src/domain/sparc/artifacts';
import type { SuiteKind, Verdict } from '../../src/domain/judge/evidence';
import { mainQueue, quick, sandboxQueue } from '../activities';
import type { RepoJob } from './repo-job';

/** What another run needs in order to go on with a refinement. */
export interface ProofState {
  tests?: RedTests;
  best?: RepoRuling;
  gaps: string[];
  basis: SuiteKind;
  runsHashes: string[];
  callerTests?: string[];
  callerTestsHash?: string;
}

/** The gates of one refinement on a repository, and all that they have seen. Any author uses it. */
export class RepoProof {
  tests?: RedTests;
  /** The change that came closest. */
  best?: RepoRuling;
  /** A change that no test has judged. It is delivered if there is no better. */
  unjudgedHash?: string;
  /** The last change that the judge refused without a run. Its findings stand in if there is no better. */
  refused?: RepoRuling;
  private readonly gaps: Set<string>;
  private basis: SuiteKind;
  private readonly runsHashes: string[];

  constructor(
    private readonly job: RepoJob,
    earlier?: ProofState,
  ) {
    this.tests = earlier?.tests;
    this.best = earlier?.best;
    this.gaps = new Set(earlier?.gaps);
    this.basis = earlier?.basis ?? 'repo-tests';
    this.runsHashes = earlier?.runsHashes ?? [];
    job.project.callerTests = earlier?.callerTests;
    job.project.callerTestsHash = earlier?.callerTestsHash;
  }

  get state(): ProofState {
    const { tests, best, basis, runsHashes } = this;
    const { callerTests, callerTestsHash } = this.job.project;
    return { tests, best, basis, runsHashes, gaps: [...this.gaps], callerTests, callerTestsHash };
  }

  /** The red gate. Keeps the tests of a change if they stand up on the base, or says why they do not. */
  async red(changeHash: string, basis: SuiteKind): Promise<string | undefined> {
    const { job } = this;
    const { request, guidance } = job.brief;
    const said = basis === 'caller-tests' ? undefined : [request, ...guidance];
    const ruling = await job.run(
      sandboxQueue('new tests on the base').judgeRepoTests,
      job.judged,
      changeHash,
      said,
    );
    this.runsHashes.push(ruling.runsHash);
    if ('problem' in ruling) return ruling.problem.replace(/\.$/, '');

    const { paths, passed, failed, leftOut, failing } = (this.tests = ruling.tests);
    this.basis = basis;
    const early = leftOut
      ? ` The code that came with them, in ${leftOut}, was refused: it is written next.`
      : '';
    const text = `TDD Red Phase: the new tests in ${paths} on the base: ${passed} passed, ${failed} failed. Frozen.${early}`;
    job.say('red', text, { tests: { passed, failed } });
    if (failing && job.kind === 'tests')
      this.gaps.add(`These new tests fail on the code as it is: ${failing}.`);
    return undefined;
  }

  /** Takes the tests that the caller sent, if there are any, through the red gate. */
  async redOfCallerTests(): Promise<{ changeHash: string; problem?: string } | undefined> {
    const { job } = this;
    const { callerTests } = job.prepared;
    if (job.kind !== 'fix' || callerTests.length === 0) return undefined;
    if (callerTests.some(({ name }) => !name.includes('/'))) await job.survey();
    const { changeHash, paths } = await job.run(
      mainQueue('place your tests').placeCallerTests,
      job.scene,
      callerTests,
    );
    job.project.callerTests = paths;
    job.project.callerTestsHash = changeHash;
    return { changeHash, problem: await this.red(changeHash, 'caller-tests') };
  }

  /** The green gate: the whole judge, on tests and code together. */
  async judge(changeHash: string, label: RunLabel, summary: string): Promise<RepoRuling> {
    const project = this.job.judged;
    // A new project's later changes bring their own plan, which may not drop a check that red had.
    const checks = this.tests?.plan.checks.map(({ command }) => command);
    if (project.newProject && checks?.length)
      project.newProject = { checks, ...project.newProject };
    const ruling = await this.job.run(
      sandboxQueue(summary).judgeRepoChange,
      project,
      changeHash,
      label,
      this.tests?.changeHash,
    );
    this.runsHashes.push(ruling.runsHash);
    return ruling;
  }

  /** One that was refused unrun is no attempt. */
  keepIfBest(ruling: RepoRuling): void {
    if (ruling.stepsPassed >= 0 && (!this.best || isCloser(ruling, this.best))) this.best = ruling;
  }

  async publish(verdict: Verdict): Promise<void> {
    const { job, best } = this;
    const changeHash = best?.changeHash ?? this.unjudgedHash ?? this.tests?.changeHash;
    let patch: StoredPatch | undefined;
    if (changeHash) {
      patch = await job.run(mainQueue('patch').writePatch, job.judged, changeHash);
      job.publish(PATCH_FILE, patch.hash);
    }
    const leavesTests =
      job.runsTests &&
      job.kind !== 'fix' &&
      job.prepared.callerTests.length > 0 &&
      !job.repository.sentTargets;
    const hash = await quick.writeRepoEvidence({
      ...job.authorship,
      repository: job.repository,
      project: { ...job.judged, plan: best?.plan ?? this.tests?.plan ?? job.project.plan },
      amendmentsHash: best?.amendmentsHash,
      model: job.prepared.model.name,
      verdict,
      basis: this.basis,
      dependencies: job.dependencies,
      patch,
      judgementHash: (best ?? this.refused)?.hash,
      failingHash: job.base?.failingHash,
      runsHashes: [...(job.base ? [job.base.runsHash] : []), ...this.runsHashes],
      gaps: [
        ...(patch && verdict === 'failed'
          ? [`${PATCH_FILE} is the best attempt, and does not pass.`]
          : []),
        ...(leavesTests ? ['The attached tests were not run: only the job "fix" takes any.'] : []),
        ...this.gaps,
        ...job.notices,
      ],
    });
    job.publish(EVIDENCE_FILE, hash);
  }
}
