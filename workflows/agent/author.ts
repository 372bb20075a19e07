import type { CallRef } from '../../activities/model/conversation';
import { REMARKS, type Goal } from '../../src/domain/agent/prompts';
import type { Verdict } from '../../src/domain/judge/evidence';
import type { Author, Outcome } from '../sparc/red-green-refactor';
import type { RepoJob } from '../sparc/repo-job';
import type { RepoProof } from '../sparc/repo-proof';
import { Abandoned, type Conversation } from './conversation';
import { pursue, type Refusal } from './loop';

const NOTHING_TO_NOTE = /^(?:done)?[.!]?$/i;

/** Works with tools. Each step's gate is the judge. A conversation that was taken over skips what it has done. */
export class AgentAuthor implements Author {
  /** What it said with the last submission that was refused. It may be why the task cannot be done. */
  private lastWords?: string;
  private readonly earlierRuling: RepoProof['best'];

  constructor(
    private readonly job: RepoJob,
    private readonly talk: Conversation,
    readonly proof: RepoProof,
  ) {
    this.earlierRuling = proof.best;
  }

  async red(): Promise<void> {
    const { job, talk, proof } = this;
    if (proof.tests && talk.goal !== 'tests') return;
    if (!talk.goal) {
      const sent = await proof.redOfCallerTests();
      talk.changeHash = sent?.changeHash;
      if (sent?.problem)
        job.notices.add(`The attached tests were not red by themselves: ${sent.problem}.`);
      if (proof.tests) return;
    }
    const goal = job.kind === 'tests' ? 'tests' : job.isNewProject ? 'scaffold' : 'red';
    job.say('red', 'TDD Red Phase: writing the tests.');
    await this.work(goal, this.testRules(), undefined, async (changeHash) => {
      const reason = await proof.red(changeHash, 'generated-tests');
      if (reason || !proof.tests) return { reason: reason ?? REMARKS.unchanged };
      if (job.kind === 'tests') return this.judged(changeHash, 'red');
      talk.changeHash = proof.tests.changeHash;
      return undefined;
    });
  }

  async green(): Promise<void> {
    const { job, talk, proof } = this;
    if (talk.goal === 'tidy') return;
    const goal =
      job.kind === 'fix' ? 'green' : job.kind === 'refactor' ? 'restructure' : 'make-pass';
    const step = goal === 'restructure' ? 'refactor' : 'green';
    job.say(
      step,
      step === 'green' ? 'TDD Green Phase: making the tests pass.' : 'TDD Blue Phase: refactoring.',
    );
    const failuresHash = proof.tests?.failuresHash ?? job.base?.failuresHash;
    const remarks = [
      ...this.testRules(),
      proof.tests?.leftOut && `${REMARKS.codeLeftOut} ${proof.tests.leftOut}.`,
      failuresHash && REMARKS.failing,
    ];
    await this.work(goal, remarks, failuresHash, (changeHash) => this.judged(changeHash, step));
  }

  /** Offered once. Whatever comes of it, the green code stands unless the judge accepts the new. */
  async refactor(): Promise<void> {
    const { job, talk, proof } = this;
    const green = proof.best;
    if (job.kind === 'refactor' || !green) return;
    job.say('refactor', 'TDD Blue Phase: tidying under the same tests.');
    await this.work('tidy', [], undefined, async (changeHash) => {
      if (changeHash === green.changeHash) return undefined;
      const tidied = await proof.judge(changeHash, { step: 'refactor' }, 'tests after tidying');
      const problem =
        tidied.testsDigest === green.testsDigest ? tidied.headline : 'it changes the tests';
      if (!problem) proof.best = tidied;
      else talk.remark(`${REMARKS.tidyingDropped} ${problem}.`);
      job.say(
        'refactor',
        `TDD Blue Phase: ${problem ? `rolled back, since ${problem}` : 'tidied'}.`,
      );
      return undefined;
    }).catch((error: unknown) => {
      if (!(error instanceof Abandoned)) throw error;
      talk.takeBackTurn();
    });
    talk.changeHash = proof.best?.changeHash;
    talk.endStep();
  }

  async writeUntested(): Promise<void> {
    this.job.say('green', 'Writing the change, without tests.');
    await this.work('untested', [], undefined, () => Promise.resolve(undefined));
  }

  /** A ruling from before a retry may have been made under other options. */
  async judge(): Promise<Outcome> {
    const { proof } = this;
    if (proof.best && proof.best === this.earlierRuling)
      await this.judged(proof.best.changeHash, 'green');
    return proof.best ?? { verdict: 'failed', headline: 'nothing was judged' };
  }

  /** A task that fails keeps the files as they stand, judged or not. */
  deliver(verdict: Verdict): Promise<void> {
    const { proof } = this;
    if (this.lastWords) this.job.note(this.lastWords);
    if (!proof.best || proof.best.verdict === 'failed') {
      proof.refused = proof.best ?? proof.refused;
      proof.best = undefined;
      proof.unjudgedHash = this.talk.changeHash;
    }
    return proof.publish(verdict);
  }

  private testRules(): (string | undefined)[] {
    const { project, testPolicy, isNewProject } = this.job;
    return [
      isNewProject ? undefined : testPolicy === 'keep' ? REMARKS.keepTests : REMARKS.updateTests,
      project.callerTests && `${REMARKS.callerTests} ${project.callerTests.join(', ')}.`,
    ];
  }

  private async work(
    goal: Goal,
    remarks: (string | undefined)[],
    moreHash: string | undefined,
    gate: (changeHash: string) => Promise<Refusal | undefined>,
  ): Promise<void> {
    const { job, talk } = this;
    talk.begin(goal, remarks, moreHash);
    await pursue(talk, goal, async ({ text }: CallRef) => {
      const refusal = talk.changeHash ? await gate(talk.changeHash) : { reason: REMARKS.unchanged };
      const words = NOTHING_TO_NOTE.test(text) ? undefined : text;
      if (words && !refusal) job.note(words);
      this.lastWords = refusal && (words ?? this.lastWords);
      return refusal;
    });
  }

  private async judged(
    changeHash: string,
    step: 'red' | 'green' | 'refactor',
  ): Promise<Refusal | undefined> {
    const { job, talk, proof } = this;
    job.say(step, 'Judging the change on a clean copy.');
    const ruling = (proof.best = await proof.judge(changeHash, { step }, 'judge'));
    const { verdict, headline = '', failuresHash, faultCount, tests } = ruling;
    const counts = tests ? `${tests.passed} passed, ${tests.failed} failed. ` : '';
    const said = verdict === 'failed' ? `Refused: ${headline}` : 'Accepted.';
    job.say(step, counts + said, tests && { tests });
    if (verdict === 'failed')
      return { reason: headline, detailsHash: faultCount > 0 ? failuresHash : undefined };
    talk.changeHash = ruling.changeHash;
    return undefined;
  }
}
