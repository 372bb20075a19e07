import { standingOfFailures, type Standing } from '../../../src/domain/sparc/doubt';
import { isBetter, isGreen, losesGround, type Trial } from '../../../src/domain/sparc/trial';
import { quick } from '../../activities';
import { report, type Bench } from './bench';
import type { Job } from '../../sparc/job';

/**
 * Repairs candidates from their real failures, and rolls back each repair that loses ground.
 * Where only a generated test's expected value faults a candidate, the test is more often wrong
 * than the code, so the other candidates are heard first.
 */
export class Repairs {
  private readonly rounds = new Map<number, number>();
  /** For each candidate, the failure that a repair obeyed with nothing else to support it. */
  private readonly obeyed = new Map<number, string | undefined>();
  /** A model that could not use one failure report is better asked for fresh candidates first. */
  private stalled: boolean;
  /** It hardly repairs, and most often bends right code to a test of its own. */
  private readonly isSmallModel: boolean;

  constructor(
    private readonly job: Job,
    private readonly bench: Bench,
  ) {
    this.isSmallModel = job.prepared.model.takesPrefix;
    this.stalled = this.isSmallModel;
  }

  standingOf(trial: Trial): Standing {
    return standingOfFailures(trial, this.bench.candidates);
  }

  /** With `unsupported`, it also obeys a test on which no other candidate has shed light. */
  async whileGaining(start: Trial, { unsupported = false } = {}): Promise<Trial> {
    let trial = start;
    while (!this.stalled && this.mayRepair(trial, unsupported)) {
      const next = await this.once(trial, isBetter);
      this.stalled = next === trial;
      trial = next;
    }
    return trial;
  }

  async untilSpent(start: Trial): Promise<Trial> {
    let trial = start;
    while (this.mayRepair(trial, !this.isSmallModel)) {
      const next = await this.once(trial, isBetter);
      if (next === trial && this.isSmallModel) break;
      trial = next;
    }
    return trial;
  }

  /** What the caller should know of how this code came to pass. */
  caveatOn({ candidate }: Trial): string | undefined {
    const failure = this.obeyed.get(candidate);
    return (
      failure &&
      `A repair obeyed a generated test that nothing else supports, so check it: ${failure}`
    );
  }

  /** Green code with type errors gets one try at them. Those that stay are reported. */
  async ofTypeErrors(green: Trial): Promise<Trial> {
    if (green.typeProblems === 0 || !this.hasRoundsLeft(green)) return green;
    this.bench.best = green;
    return this.once(green, (after, before) => after.typeProblems < before.typeProblems);
  }

  private mayRepair(trial: Trial, unsupported: boolean): boolean {
    if (isGreen(trial) || !this.hasRoundsLeft(trial)) return false;
    const standing = this.standingOf(trial);
    return standing === 'trusted' || (unsupported && standing === 'unsupported');
  }

  private async specialCaseIn(afterHash: string, before: Trial): Promise<string | undefined> {
    const { language, request } = this.job.brief;
    const testsHash = this.bench.generated?.hash;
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
    const { job, bench } = this;
    const { candidate } = before;
    const round = (this.rounds.get(candidate) ?? 0) + 1;
    this.rounds.set(candidate, round);
    const title = `repair ${round} of candidate ${candidate}`;

    job.say('repair', `TDD Green Phase: ${title}, for ${before.headline ?? 'type errors.'}`);
    const { content, problem } = await job.draft(
      {
        step: 'repair',
        draw: round - 1 + job.variation,
        tests: bench.tests,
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

    const after = await bench.run('repair', candidate, content.hash);
    const kept = !losesGround(before, after) && gains(after, before);
    report(job, 'repair', `TDD Green Phase: ${title}`, after, kept ? '' : '; rolled back');
    if (!kept) return before;
    if (this.standingOf(before) === 'unsupported') this.obeyed.set(candidate, before.headline);
    bench.keepIfBest(after);
    return after;
  }
}
