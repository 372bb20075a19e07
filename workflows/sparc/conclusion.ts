import { CancellationScope, isCancellation } from '@temporalio/workflow';
import { EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import type { SparcTaskOptions } from '../../src/domain/sparc/options';
import type { Phase } from '../../src/domain/sparc/phases';
import { quick } from '../activities';
import { causeOf, type TaskContext } from '../task';
import type { Job } from './job';
import { RepoJob } from './repo-job';
import type { StandingArtifacts } from './standing-artifacts';

/** Gives a task its verdict and its last words, and leaves evidence that agrees with them. */
export class Conclusion {
  constructor(
    private readonly job: Job,
    private readonly artifacts: StandingArtifacts,
    /** For a job that has no refinement to show. */
    private readonly publishBlankEvidence: (verdict: 'untested' | 'failed') => Promise<void>,
  ) {}

  /** Once the phases are over. Throws if the evidence says that the work failed. */
  async sumUp(): Promise<string> {
    const { task, options, notices, published } = this.job;
    await this.artifacts.restore();
    const result = await this.stateVerdict();
    const unsaid = [...notices].filter((notice) => !result.includes(notice));
    const summary = [result, ...unsaid].join('\n');
    if (options.memory?.store) await quick.rememberResult(options.memory, summary, published);
    task.note({ labels: { step: 'done' } });
    return summary;
  }

  markEvidenceFailed(): Promise<void> {
    return CancellationScope.nonCancellable(async () => {
      const { job } = this;
      await this.artifacts.restore();
      const evidence = job.published[EVIDENCE_FILE];
      // A repository's tests run before the first phase.
      if (!evidence && job instanceof RepoJob && job.project.plan)
        return this.publishBlankEvidence('failed');
      if (!evidence) return;
      const { hash } = await quick.restateEvidence(evidence, true);
      if (hash !== evidence) job.publish(EVIDENCE_FILE, hash);
    });
  }

  /** A model that could not do the work has often said why, or asked what is meant. */
  fail(error: unknown): Promise<never> {
    const { task, phase, authorNotes } = this.job;
    if (authorNotes.length === 0 || isCancellation(error)) return failTask(task, error, phase);
    const notes = authorNotes.map((note) => `The model notes: ${note}`);
    return failTask(task, new Error([causeOf(error), ...notes].join('\n')), phase);
  }

  private async stateVerdict(): Promise<string> {
    const { job } = this;
    const { deliverable, phases } = job.options;
    const written = `Wrote ${Object.keys(job.published).join(', ')}.`;
    if (deliverable === 'answer' || deliverable === 'review') return written;

    const finished = job.published[EVIDENCE_FILE];
    const evidence = finished ? await quick.restateEvidence(finished, false) : undefined;
    if (evidence) {
      job.task.note({ labels: { verdict: evidence.verdict } });
      if (evidence.verdict !== 'failed') return evidence.summary;
      job.phase = 'refinement';
      throw new Error('refinement has not passed. Retry it.');
    }
    job.task.note({ labels: { verdict: 'untested' } });
    if (phases.includes('refinement')) {
      job.notices.add(
        'Refinement was skipped. Any code or tests among the artifacts may be wrong.',
      );
      await this.publishBlankEvidence('untested');
    }
    return `Verdict: untested. ${written}`;
  }
}

export async function failTask(
  task: TaskContext<SparcTaskOptions>,
  error: unknown,
  phase?: Phase,
): Promise<never> {
  if (!isCancellation(error)) {
    task.note({ labels: { verdict: 'failed', ...(phase && { phase }) } });
    await CancellationScope.nonCancellable(() => quick.rememberError(causeOf(error), phase));
  }
  throw error;
}
