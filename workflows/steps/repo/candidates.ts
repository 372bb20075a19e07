import type { RepoRuling } from '../../../activities/judge/repo/gates';
import type { StoredDraft } from '../../../activities/model/drafting';
import { gainsOn } from '../../../src/domain/judge/ruling';
import { DEFAULT_CANDIDATES } from '../../../src/domain/sparc/options';
import { mainQueue } from '../../activities';
import { ref } from '../../sparc/job';
import type { RepoJob } from '../../sparc/repo-job';
import type { RepoProof } from '../../sparc/repo-proof';

/** A draft that was judged. */
interface Attempt extends RepoRuling {
  candidate: number;
  editsHash: string;
  amends: boolean;
}

const candidatesOf = ({ options }: RepoJob): number => options.candidates ?? DEFAULT_CANDIDATES;

/** Draws changes and repairs them, until the judge accepts one. */
export class Candidates {
  private readonly step: 'green' | 'refactor';
  private readonly lead: string;
  private readonly rounds = new Map<number, number>();
  /** Who first came up with each change that was judged. */
  private readonly tried = new Map<string, number>();
  /** A model that cannot use a failure report is better asked for fresh candidates first. */
  private stalled: boolean;
  private rejected?: string;
  private best?: Attempt;

  constructor(
    private readonly job: RepoJob,
    private readonly proof: RepoProof,
  ) {
    this.step = job.kind === 'refactor' ? 'refactor' : 'green';
    this.lead = this.step === 'refactor' ? 'TDD Blue Phase:' : 'TDD Green Phase:';
    this.stalled = job.prepared.model.takesPrefix;
  }

  async drawUntilGreen(): Promise<void> {
    const { job } = this;
    if (job.kind === 'make-pass')
      job.say('red', 'TDD Red Phase: the tests to mend fail on the base.');
    for (let candidate = 1; candidate <= candidatesOf(job) && !this.isGreen(); candidate++) {
      let attempt = await this.draw(candidate);
      while (attempt && !this.stalled && this.mayRepair(attempt))
        attempt = await this.repair(attempt);
    }
    while (this.best && this.mayRepair(this.best)) await this.repair(this.best);
    if (this.isGreen()) return;
    const refused = this.rejected && `the last was rejected, because ${this.rejected}`;
    const best = this.best && `in the best, ${this.best.headline?.replace(/\.$/, '')}`;
    throw new Error(`no candidate passed; ${[best, refused].filter(Boolean).join('; ')}.`);
  }

  private isGreen(): boolean {
    return this.best !== undefined && this.best.verdict !== 'failed';
  }

  private mayRepair({ candidate, verdict }: Attempt): boolean {
    return (
      verdict === 'failed' && (this.rounds.get(candidate) ?? 0) < this.job.options.repairRounds
    );
  }

  private async draw(candidate: number): Promise<Attempt | undefined> {
    const { job, step } = this;
    const { tests } = this.proof;
    job.say(step, `${this.lead} writing candidate ${candidate}.`);
    const draft = await job.write(
      {
        step,
        draw: candidate - 1 + job.variation,
        newTests: ref(tests?.textsHash),
        failures: ref(tests?.failuresHash ?? job.base?.failuresHash),
        rejected: this.rejected,
      },
      { summary: `${step}, candidate ${candidate}` },
    );
    const result = await this.judge(draft, step, candidate, false);
    return this.report(step, `candidate ${candidate}`, result);
  }

  /** Returns `before` itself when the repair is rolled back. */
  private async repair(before: Attempt): Promise<Attempt> {
    const { job } = this;
    const { candidate, kinds } = before;
    const round = (this.rounds.get(candidate) ?? 0) + 1;
    this.rounds.set(candidate, round);
    const title = `repair ${round} of candidate ${candidate}`;
    // A linter can fault the new tests too, and an old test that has to change may share their file.
    const mayAmendTests =
      before.amends ||
      kinds.includes('check-failed') ||
      (kinds.includes('broke-test') && job.testPolicy === 'update');
    job.say('repair', `${this.lead} ${title}, since ${before.headline}`);
    const draft = await job.write(
      {
        step: 'repair',
        draw: round - 1 + job.variation,
        newTests: ref(this.proof.tests?.textsHash),
        changes: ref(before.editsHash),
        failures: ref(before.failuresHash),
        rejected: round > 1 ? this.rejected : undefined,
        mayAmendTests,
      },
      { summary: title },
    );
    const result = await this.judge(draft, 'repair', candidate, mayAmendTests);
    const after = this.report('repair', title, result, before);
    this.stalled ||= !after;
    return after ?? before;
  }

  /** Judges a draft, or says why it is not worth a run. */
  private async judge(
    { content: { hash: editsHash }, problem }: StoredDraft,
    step: 'green' | 'repair' | 'refactor',
    candidate: number,
    mayAmendTests: boolean,
  ): Promise<Attempt | string> {
    if (problem) return problem;
    const { job, proof } = this;
    const composed = await job.run(mainQueue('check the change').composeChange, job.judged, {
      editsHash,
      frozenHash: proof.tests?.changeHash,
      mayEdit: mayAmendTests ? 'all' : job.testPolicy === 'update' ? 'old' : 'none',
    });
    if ('problem' in composed) return composed.problem;
    const twin = this.tried.get(composed.substance);
    if (twin) return `it repeats what failed as candidate ${twin}`;
    this.tried.set(composed.substance, candidate);

    const summary = `tests after ${step}, candidate ${candidate}`;
    const ruling = await proof.judge(composed.changeHash, { step, candidate }, summary);
    if (ruling.stepsPassed >= 0)
      return { ...ruling, candidate, editsHash, amends: composed.amends };
    proof.refused = ruling;
    return ruling.headline?.replace(/\.$/, '') ?? 'the judge refuses it';
  }

  /** Gives the attempt, unless it was rejected or is no gain on `before`. */
  private report(
    step: string,
    title: string,
    result: Attempt | string,
    before?: Attempt,
  ): Attempt | undefined {
    if (typeof result === 'string') {
      this.rejected = result;
      this.job.say(step, `${this.lead} ${title} is rejected, because ${result}.`);
      return undefined;
    }
    this.rejected = undefined;
    const { tests: { passed, failed } = { passed: 0, failed: 0 }, kinds } = result;
    const isKept = !before || gainsOn(before, result);
    const notes = `${kinds.includes('check-failed') ? ', and a check fails' : ''}${isKept ? '' : '; rolled back'}`;
    const text = `${this.lead} ${title}: ${passed} passed, ${failed} failed${notes}.`;
    this.job.say(step, text, { tests: { passed, failed } });
    if (!isKept) return undefined;
    this.proof.keepIfBest(result);
    if (this.proof.best === result) this.best = result;
    return result;
  }
}

export async function writeUntested(job: RepoJob, proof: RepoProof): Promise<void> {
  let rejected: string | undefined;
  for (let draw = 0; draw < candidatesOf(job); draw++) {
    job.say('green', 'Writing the change, without tests.');
    const { content, problem } = await job.write(
      { step: 'green', draw: draw + job.variation, rejected },
      { summary: 'change without tests' },
    );
    const composed = problem
      ? { problem }
      : await job.run(mainQueue('check the change').composeChange, job.judged, {
          editsHash: content.hash,
          mayEdit: 'none',
        });
    if (!('problem' in composed)) {
      proof.unjudgedHash = composed.changeHash;
      return;
    }
    rejected = composed.problem;
  }
  throw new Error(`the model wrote no usable change; in the last, ${rejected}.`);
}
