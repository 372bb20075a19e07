import { CancellationScope } from '@temporalio/workflow';
import { EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import { BudgetExceeded } from '../../src/domain/sparc/budget';
import { comesBefore, type Phase } from '../../src/domain/sparc/phases';
import { commandIn } from '../../src/domain/sparc/replies';
import { causeOf, type ReceivedMessage } from '../task';
import { quick } from '../activities';
import { HistoryIsLong } from './new-runs';
import type { Job } from './job';
import type { StandingArtifacts } from './standing-artifacts';
import type { Steering } from './steering';
import { withinTimeBudget } from './time-budget';

/** An approval or a pause, with the reply if it has come already. */
export interface OpenQuestion {
  step: 'approval' | 'paused';
  text: string;
  answer?: ReceivedMessage;
}

const HOW_TO_GO_ON = 'Reply "retry", or reply with guidance.';

/** Runs the job's phases from where it stands, with their approvals, pauses and moves. */
export class PhaseLoop {
  /** Whether the last phase that was entered ran to its end. */
  private finished = true;

  constructor(
    private readonly job: Job,
    private readonly steering: Steering,
    private readonly artifacts: StandingArtifacts,
    private readonly work: (phase: Phase) => Promise<void>,
  ) {
    steering.isWaiting = () => job.isWaiting;
  }

  /** `question` is the one that an earlier run of the task waited on. */
  async run(question?: OpenQuestion): Promise<void> {
    const { job } = this;
    this.finished = question?.step !== 'paused';
    for (let phase: Phase | undefined = job.phase; phase; question = undefined) {
      const again: boolean = question
        ? await this.askAgain(phase, question)
        : await this.runPhase(phase);
      phase = (await this.obeyChange(job.phase)) ?? (again ? job.phase : await this.after(phase));
    }
  }

  /** For messages that came once the last phase was over. */
  async reopen(messages: ReceivedMessage[]): Promise<void> {
    await this.job.messages.heedUnasked(messages);
    if (await this.goBackForMessages(this.job.phase)) await this.run();
  }

  /** Returns whether the job has gone back. */
  private async runPhase(phase: Phase): Promise<boolean> {
    const failure = await this.attempt(phase);
    if (this.steering.hasChange()) return false;
    // Nobody is asked about work that a message has outdated, and no task fails on it.
    await this.job.messages.heedNew();
    const isOutdated =
      this.job.messages.owesWork && (failure || this.job.options.approve.includes(phase));
    if (isOutdated) return this.goBackForMessages(phase);
    if (!failure) return this.awaitApproval(phase);
    if (this.job.options.onFailure !== 'pause') throw failure.error;
    const cause = causeOf(failure.error);
    await quick.rememberError(cause, phase);
    return this.pause(phase, `The ${phase} phase failed: ${cause}\n${HOW_TO_GO_ON}`);
  }

  private askAgain(phase: Phase, { step, text, answer }: OpenQuestion): Promise<boolean> {
    return step === 'paused' ? this.pause(phase, text, answer) : this.awaitApproval(phase, answer);
  }

  private async after(phase: Phase): Promise<Phase | undefined> {
    const { job } = this;
    await job.messages.heedNew();
    const next = job.options.phases.find((other) => comesBefore(phase, other));
    // Until there is code, the next phase takes a message up.
    if (next && !(EVIDENCE_FILE in job.published)) return next;
    return (await this.goBackForMessages(phase)) ? job.phase : next;
  }

  /** Code that has been judged can change only in a new refinement. */
  private async goBackForMessages(current: Phase): Promise<boolean> {
    const { job } = this;
    if (!job.messages.owesWork) return false;
    const phase = EVIDENCE_FILE in job.published ? 'refinement' : current;
    const news = job.messages.owesTestRun ? 'the new tests' : 'the message that came meanwhile';
    await this.moveTo(phase, `The ${phase} phase is redone with ${news}.`);
    return true;
  }

  private async moveTo(phase: Phase, reason: string): Promise<void> {
    this.job.enter(phase);
    await this.artifacts.clearForPhase();
    await this.job.task.record(reason, { phase, step: 'steering' });
  }

  /** Stops early for a phase change or the time budget. Returns a failure that may pause. */
  private async attempt(phase: Phase): Promise<{ error: unknown } | undefined> {
    const { job, steering } = this;
    job.enter(phase);
    if (steering.hasChange()) return undefined;
    const scope = new CancellationScope();
    let settled = false;
    const working = scope
      .run(() => this.work(phase))
      .then(
        () => undefined,
        (error: unknown) => ({ error }),
      )
      .finally(() => (settled = true));

    let inTime: boolean;
    try {
      inTime = await withinTimeBudget(job, () => settled || steering.hasChange());
    } finally {
      scope.cancel();
      await working;
    }

    if (!inTime) throw new BudgetExceeded('maxSeconds', job.meter.budget);
    const failed = await working;
    this.finished = !failed;
    if (!failed || steering.hasChange()) return undefined;
    if (failed.error instanceof BudgetExceeded || failed.error instanceof HistoryIsLong)
      throw failed.error;
    return failed;
  }

  private async pause(phase: Phase, question: string, answer?: ReceivedMessage): Promise<true> {
    const reply = answer ?? (await this.ask(question, 'paused'));
    if (reply) await this.redo(phase, reply);
    return true;
  }

  /** Returns whether the phase is to be redone. */
  private async awaitApproval(phase: Phase, answer?: ReceivedMessage): Promise<boolean> {
    if (!this.job.options.approve.includes(phase) || this.steering.hasChange()) return false;
    const question = `The ${phase} phase is done. Reply "approve" to go on, or say what to change.`;
    const reply = answer ?? (await this.ask(question, 'approval'));
    if (!reply) return false;
    if (commandIn(reply.text) !== 'approve') {
      await this.redo(phase, reply);
      return true;
    }
    await this.job.messages.heed(reply);
    await this.job.task.record(`The ${phase} phase was approved by ${reply.from}.`);
    return false;
  }

  private async ask(question: string, step: string): Promise<ReceivedMessage | undefined> {
    await this.artifacts.restore();
    return this.job.askUntil(question, step, this.steering.hasChange);
  }

  private async redo(phase: Phase, reply: ReceivedMessage): Promise<void> {
    await this.job.messages.heed(reply);
    this.job.vary();
    await this.moveTo(phase, `The ${phase} phase is redone, as asked by ${reply.from}.`);
  }

  private async obeyChange(current: Phase): Promise<Phase | undefined> {
    const change = this.steering.take();
    if (!change) return undefined;
    const { phase = current, guidance, from } = change;
    if (guidance) this.job.messages.guide(await quick.recordGuidance(guidance, from));
    if (!comesBefore(current, phase)) this.job.vary();
    else if (!this.finished) this.artifacts.skip(current);
    await this.moveTo(phase, `Going on from the ${phase} phase, as asked by ${from}.`);
    return phase;
  }
}
