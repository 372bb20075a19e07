import { CancellationScope, isCancellation } from '@temporalio/workflow';
import { GOALS, REMARKS } from '../../src/domain/agent/prompts';
import { EVIDENCE_FILE, SUMMARY_FILE } from '../../src/domain/sparc/artifacts';
import { BudgetExceeded } from '../../src/domain/sparc/budget';
import type { Phase } from '../../src/domain/sparc/phases';
import { modelQueue, quick } from '../activities';
import type { PhaseDocument } from '../sparc/job';
import { HistoryIsLong } from '../sparc/new-runs';
import { redGreenRefactor } from '../sparc/red-green-refactor';
import type { RepoJob } from '../sparc/repo-job';
import { RepoProof } from '../sparc/repo-proof';
import { AgentAuthor } from './author';
import { Abandoned, Conversation } from './conversation';
import { pursue } from './loop';
import type { AgentProgress } from './progress';

const ANNOUNCEMENTS: Record<PhaseDocument, string> = {
  specification: 'Specification: working out the requirements.',
  pseudocode: 'Pseudocode: outlining the change.',
  architecture: 'Architecture: choosing the files.',
  completion: 'Completion: describing the change.',
  answer: 'Answering the question.',
  review: 'Reviewing the code.',
};

/** The `agent` engine: one conversation, with tools, carries all five phases. */
export class AgentEngine {
  private readonly talk: Conversation;
  private author?: AgentAuthor;
  /** Where an earlier run stopped, until its phase has been entered. */
  private earlier?: AgentProgress;

  private constructor(private readonly job: RepoJob) {
    this.talk = new Conversation(job);
  }

  /** Takes over from the run or the attempt before, if there was one, and else finds out the job. */
  static async open(job: RepoJob): Promise<AgentEngine> {
    const agent = new AgentEngine(job);
    const { task, options } = job;
    const recalled = options.retry && !task.resume && quick.recallProgress(options.retry.taskId);
    const earlier = (task.resume?.progress ?? (await recalled)) as AgentProgress | undefined;
    if (earlier) agent.takeOver(earlier);
    const isOpen = !options.job && options.deliverable === 'code' && !job.isNewProject;
    if (earlier) await job.changeKind(earlier.kind);
    else if (isOpen && job.prepared.callerTests.length === 0) await agent.triage();
    return agent;
  }

  async work(phase: Phase): Promise<void> {
    const { job, talk, earlier } = this;
    const paused = earlier?.isPaused && earlier.phase === phase ? earlier : undefined;
    this.earlier = undefined;
    await talk.enter(phase, paused?.position);
    const document = job.documentOf(phase);
    if (document) return this.writeDocument(document);
    job.authorNotes = paused?.authorNotes ?? [];
    await redGreenRefactor(job, async (isRedone) => {
      if (isRedone) await talk.enter(phase);
      const proof = new RepoProof(job, isRedone ? undefined : paused?.proof);
      return (this.author = new AgentAuthor(job, talk, proof));
    });
  }

  progress(stoppedBy: unknown): AgentProgress {
    const { job, talk } = this;
    return {
      phase: job.phase,
      position: talk.settled,
      starts: talk.starts,
      proof: this.author?.proof.state,
      kind: job.kind,
      existingTests: job.existingTests,
      authorNotes: job.authorNotes,
      isPaused:
        !job.messages.areOpen &&
        (stoppedBy instanceof BudgetExceeded || stoppedBy instanceof HistoryIsLong),
      workerId: talk.checkout.workerId,
    };
  }

  /** When the task ends, however it does. */
  close(stoppedBy?: unknown): Promise<void> {
    return CancellationScope.nonCancellable(async () => {
      await quick.saveProgress({ ...this.progress(stoppedBy), workerId: undefined });
      await this.talk.checkout.release();
    });
  }

  private takeOver(earlier: AgentProgress): void {
    const { job, talk } = this;
    this.earlier = earlier;
    talk.starts = earlier.starts;
    talk.settled = earlier.position;
    talk.checkout.workerId = earlier.workerId;
    if (job.task.resume) job.existingTests = earlier.existingTests;
  }

  private async triage(): Promise<void> {
    const { job } = this;
    job.meter.reserveCall(job.phase);
    const { job: kind, usage } = await job.run(
      modelQueue('triage').triage,
      job.judged,
      job.brief.request,
    );
    job.meter.addUsage(job.phase, usage);
    // A job that this base cannot have, such as make-pass where nothing fails, was a wrong guess.
    await job.changeKind(kind ?? job.kind).catch((error: unknown) => {
      if (isCancellation(error)) throw error;
      return job.changeKind('fix');
    });
  }

  /** The model may run anything meanwhile, and what that does to the files is dropped. */
  private async writeDocument(goal: PhaseDocument): Promise<void> {
    const { job, talk } = this;
    const kept = talk.starts[job.phase]?.changeHash;
    let hash = '';
    job.say(GOALS[goal].step, ANNOUNCEMENTS[goal]);
    talk.begin(goal);
    await pursue(talk, goal, ({ text, textHash = '' }) => {
      hash = textHash;
      return Promise.resolve(text ? undefined : { reason: REMARKS.empty });
    }).catch((error: unknown) => {
      // Work that the judge has accepted does not fail for want of a description.
      if (goal !== 'completion' || !(error instanceof Abandoned)) throw error;
      talk.takeBackTurn();
      hash = job.task.request.textHash;
    });
    talk.changeHash = kept;
    if (goal === 'specification') await quick.rememberSpecification(hash);
    if (goal !== 'completion') return job.publish(`${goal}.md`, hash);

    const evidence = job.published[EVIDENCE_FILE];
    const noted = evidence && (await quick.addLeftUndone(evidence, { hash }));
    if (noted && noted !== evidence) job.publish(EVIDENCE_FILE, noted);
    job.publish(SUMMARY_FILE, await quick.composePullRequest({ hash }, job.available));
  }
}
