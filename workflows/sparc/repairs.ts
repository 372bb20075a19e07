import { isBetter, isGreen, losesGround, type Trial } from '../../src/domain/sparc/trial';
import { report, type Bench } from './bench';
import type { Job } from './job';

/** Repairs candidates from their real failures, and rolls back each repair that loses ground. */
export class Repairs {
  private readonly rounds = new Map<number, number>();
  /** A model that could not use one failure report is better asked for fresh candidates first. */
  private stalled = false;

  constructor(
    private readonly job: Job,
    private readonly bench: Bench,
  ) {}

  async whileGaining(start: Trial): Promise<Trial> {
    let trial = start;
    while (!isGreen(trial) && !this.stalled && this.hasRoundsLeft(trial)) {
      const next = await this.once(trial, isBetter);
      this.stalled = next === trial;
      trial = next;
    }
    return trial;
  }

  async untilSpent(start: Trial): Promise<Trial> {
    let trial = start;
    while (!isGreen(trial) && this.hasRoundsLeft(trial)) trial = await this.once(trial, isBetter);
    return trial;
  }

  /** Green code with type errors gets one try at them. Those that stay are reported. */
  async ofTypeErrors(green: Trial): Promise<Trial> {
    if (green.typeProblems === 0 || !this.hasRoundsLeft(green)) return green;
    this.bench.best = green;
    return this.once(green, (after, before) => after.typeProblems < before.typeProblems);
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

    await job.say('repair', `TDD Green Phase: ${title}, for ${before.headline ?? 'type errors.'}`);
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
      await job.say('repair', `TDD Green Phase: ${title}: ${problem ?? 'nothing changed'}.`);
      return before;
    }

    const after = await bench.run('repair', candidate, content.hash);
    const kept = !losesGround(before, after) && gains(after, before);
    await report(job, 'repair', `TDD Green Phase: ${title}`, after, kept ? '' : '; rolled back');
    if (!kept) return before;
    bench.keepIfBest(after);
    return after;
  }
}
