import type { PollResult, Voter } from '../../../activities/judge/module/votes';
import type { Disagreement } from '../../../src/domain/judge/evidence';
import { questionInOneLine } from '../../../src/domain/sparc/agreement';
import { witnessFile } from '../../../src/domain/sparc/artifacts';
import { isGreen, type Trial } from '../../../src/domain/sparc/trial';
import { quick } from '../../activities';
import type { Job } from '../../sparc/job';
import type { ModuleProof } from './proof';
import { freeze } from './red';

/** The lead at which drawing stops. Generated tests that mostly pass stand in for one candidate. */
const DECISIVE_LEAD = { onInputs: 3, onTests: 2 };
/** How many candidates are drawn after the first that has a vote. */
const PATIENCE = 6;
/** The refactoring and the README. */
const CALLS_AFTER_GREEN = 2;

/**
 * The candidates that meet the caller's values, grouped by what they return: for the model's
 * inputs, or in the generated tests that they contradict. A majority's behaviour is delivered.
 */
export class Poll {
  /** A program that was drawn twice is here twice. */
  readonly voters: (Trial & Voter)[] = [];
  private result?: PollResult;

  constructor(
    private readonly job: Job,
    private readonly proof: ModuleProof,
  ) {}

  /** Whether candidates differ, and no group has a majority. */
  get isSplit(): boolean {
    return this.voters.length > 0 && (this.result?.lead ?? 0) < 1;
  }

  /** What the caller could settle by an example. */
  get question(): Disagreement | undefined {
    return this.result?.disagreement;
  }

  /** Where a rival differs from the largest group. */
  get dissent(): Disagreement | undefined {
    return this.result?.dissent;
  }

  /** Whether more draws are unlikely to bring more votes. Without a value from the caller, they must. */
  get hasWaitedEnough(): boolean {
    const [first, second] = this.voters;
    const mayClose = second !== undefined || this.proof.hasCallerValues;
    if (!first || !mayClose) return false;
    return (
      this.proof.drawn >= first.candidate + PATIENCE ||
      this.job.meter.callsLeft <= CALLS_AFTER_GREEN
    );
  }

  async add(trial: Trial): Promise<void> {
    const { ballotHash } = trial;
    if (!ballotHash) return;
    this.voters.push({ ...trial, ballotHash });
    await this.count();
  }

  /** The program to deliver, now green, if one behaviour is so far ahead that drawing can stop. */
  winnerSoFar(): Promise<Trial | undefined> {
    return this.winnerBy(DECISIVE_LEAD[this.proof.inputsHash ? 'onInputs' : 'onTests']);
  }

  /** The same once no more candidates will come, when any majority will do. */
  winner(): Promise<Trial | undefined> {
    return this.winnerBy(1);
  }

  private get leaders(): Trial[] {
    return (this.result?.leaders ?? []).flatMap(
      (number) => this.voters.find(({ candidate }) => candidate === number) ?? [],
    );
  }

  private async count(): Promise<void> {
    const voters = this.voters.map(({ candidate, codeHash, ballotHash }) => ({
      candidate,
      codeHash,
      ballotHash,
    }));
    this.result = await quick.countVotes(this.job.brief.language, voters);
    this.proof.best = this.leaders[0] ?? this.proof.best;
  }

  private async winnerBy(lead: number): Promise<Trial | undefined> {
    const { proof, result, leaders } = this;
    const [first] = leaders;
    if (!result || !first || result.lead < lead) return undefined;
    // With nothing from the caller, one program is no agreement. Against a test, nor is its twin.
    const opinions = proof.inputsHash ? leaders.length : new Set(leaders.map(codeOf)).size;
    if (opinions < 2 && !proof.hasCallerValues) return undefined;
    const winner = await (proof.inputsHash
      ? this.record(result, first)
      : this.setAside(result, first));
    if (winner && result.dissent) {
      const question = questionInOneLine(result.dissent);
      this.job.notices.add(`Candidates disagreed, and the majority was taken. ${question}`);
    }
    if (winner) return winner;
    this.voters.splice(0, Infinity, ...this.voters.filter((it) => codeOf(it) !== codeOf(first)));
    await this.count();
    return this.winnerBy(lead);
  }

  /** Makes tests of the agreed values. They too must fail on the stubs. */
  private async record(
    { testsHash, leaders }: PollResult,
    first: Trial,
  ): Promise<Trial | undefined> {
    const { job, proof } = this;
    if (!testsHash) return proof.hasCallerValues ? first : undefined;
    const file = job.files.tests;
    const who = `candidate${leaders.length > 1 ? 's' : ''} ${leaders.join(', ')}`;
    job.say('green', `TDD Green Phase: recording what ${who} returned.`);
    await freeze(job, proof, { kind: 'generated-tests', file, hash: testsHash, agreedBy: leaders });
    const trial = await proof.run('green', first.candidate, first.codeHash);
    if (isGreen(trial)) return trial;
    proof.suites.pop();
    return undefined;
  }

  /** The programs that overrule a test are delivered, so that `sparc verify` can run them again. */
  private async setAside({ disputes }: PollResult, first: Trial): Promise<Trial | undefined> {
    const { job, proof } = this;
    const witnesses = [...new Set(this.leaders.map(codeOf))]
      .slice(0, 2)
      .map((sha256, at) => ({ file: witnessFile(job.brief.language, at + 1), sha256 }));
    proof.disputed.push(...disputes.map((dispute) => ({ ...dispute, witnesses })));
    const trial = await proof.run('green', first.candidate, first.codeHash);
    if (!isGreen(trial)) {
      proof.disputed.splice(-disputes.length);
      return undefined;
    }
    for (const { file, sha256 } of witnesses) job.publish(file, sha256);
    for (const { test, reason } of disputes) {
      job.say('dispute', `TDD Green Phase: set aside "${test}". ${reason}`);
    }
    return trial;
  }
}

const codeOf = ({ codeHash }: Trial): string => codeHash;
