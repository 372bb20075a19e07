import { isBetter, losesGround, type Trial } from '../../../src/domain/sparc/trial';
import { quick } from '../../activities';
import { report, type ModuleProof } from './proof';
import type { Job } from '../../sparc/job';

/** Repairs candidates from their real failures, and rolls back each repair that loses ground. */
export class Repairs {
  private readonly rounds = new Map<number, number>();
  /** A model that could not use one failure report is better asked for fresh candidates first. */
  private stalled: boolean;
  /** It hardly repairs, so all its candidates come first. */
  private readonly isSmallModel: boolean;

  constructor(
    private readonly job: Job,
    private readonly proof: ModuleProof,
  ) {
    this.isSmallModel = job.prepared.model.takesPrefix;
    this.stalled = this.isSmallModel;
  }

  /** A program with a vote is left as it is: the test that faults it is more often wrong. */
  async whileGaining(start: Trial): Promise<Trial> {
    let trial = start;
    while (!this.stalled && this.mayRepair(trial) && !trial.ballotHash) {
      const next = await this.once(trial, isBetter);
      this.stalled = next === trial;
      trial = next;
    }
    return trial;
  }

  /** Once no candidates agree, the generated tests are all that is left if the caller gave no value. */
  async untilSpent(start: Trial): Promise<Trial> {
    let trial = start;
    while (this.mayRepair(trial) && !(trial.ballotHash && this.proof.hasCallerValues)) {
      const next = await this.once(trial, isBetter);
      if (next === trial && this.isSmallModel) break;
      trial = next;
    }
    return trial;
  }

  /** Green code with type errors gets one try at them. Those that stay are reported. */
  async ofTypeErrors(green: Trial): Promise<Trial> {
    if (green.typeProblems === 0 || !this.hasRoundsLeft(green)) return green;
    this.proof.best = green;
    return this.once(green, (after, before) => after.typeProblems < before.typeProblems);
  }

  private mayRepair(trial: Trial): boolean {
    return trial.results.some(({ green }) => !green) && this.hasRoundsLeft(trial);
  }

  private async specialCaseIn(afterHash: string, before: Trial): Promise<string | undefined> {
    const { language, request } = this.job.brief;
    const testsHash = this.proof.generated?.hash;
    if (!testsHash) return undefined;
    const hashes = { testsHash, beforeHash: before.codeHash, afterHash };
    return quick.findSpecialCase({ language, request, ...hashes });
  }

  private hasRoundsLeft({ candidate }: Trial): boolean {
    return (this.rounds.get(candidate) ?? 0) < this.job.options.repairRounds;
  }

  /** Returns `before` itself when the repair is rolled back. */
  private async once(
    before: Trial,
    gains: (after: Trial, before: Trial) => boolean,
  ): Promise<Trial> {
    const { job, proof } = this;
    const { candidate } = before;
    const round = (this.rounds.get(candidate) ?? 0) + 1;
    this.rounds.set(candidate, round);
    const title = `repair ${round} of candidate ${candidate}`;

    job.say('repair', `TDD Green Phase: ${title}, for ${before.headline ?? 'type errors.'}`);
    const { content, problem } = await job.draft(
      {
        step: 'repair',
        draw: round - 1 + job.variation,
        tests: proof.tests,
        code: { hash: before.codeHash },
        failures: { hash: before.failuresHash },
      },
      { summary: title, streamTo: job.files.implementation },
    );
    if (problem || content.hash === before.codeHash) {
      job.say('repair', `TDD Green Phase: ${title}: ${problem ?? 'nothing changed'}.`);
      return before;
    }

    const input = await this.specialCaseIn(content.hash, before);
    if (input) {
      job.say(
        'repair',
        `TDD Green Phase: ${title} has a fixed answer where ${input}; rolled back.`,
      );
      return before;
    }

    const after = await proof.run('repair', candidate, content.hash);
    const kept = !losesGround(before, after) && gains(after, before);
    report(job, 'repair', `TDD Green Phase: ${title}`, after, kept ? '' : '; rolled back');
    if (!kept) return before;
    proof.keepIfBest(after);
    return after;
  }
}
