import {
  artifactHeader,
  EVIDENCE_FILE,
  PATCH_FILE,
  phaseOfArtifact,
  SUMMARY_FILE,
} from '../../src/domain/sparc/artifacts';
import { comesBefore, type Phase } from '../../src/domain/sparc/phases';
import { quick } from '../activities';
import type { Job } from './job';

/** These state a verdict, or would be applied on the strength of one. */
const CONCLUSIONS = [EVIDENCE_FILE, 'README.md', SUMMARY_FILE, PATCH_FILE];
const WITHDRAWN = 'Withdrawn: the phase that made this is redone or skipped.\n';

/**
 * Keeps what callers see true of the job. The store may hold the artifacts of a phase that was left
 * behind, or of the run before a Reset or an upgrade.
 */
export class StandingArtifacts {
  /** The best attempt of a phase that was skipped. Callers keep it, and no later phase uses it. */
  private skipped: string[] = [];

  constructor(private readonly job: Job) {}

  /** A phase that failed or was cut short is skipped whole. */
  skip(phase: Phase): void {
    const made = Object.keys(this.job.published).filter((name) => phaseOfArtifact(name) === phase);
    this.skipped.push(...made.filter((name) => !CONCLUSIONS.includes(name)));
    this.job.enter(phase);
  }

  /** Before the job's phase starts afresh. */
  clearForPhase(): Promise<void> {
    const { phase } = this.job;
    this.skipped = this.skipped.filter((name) => comesBefore(phaseOfArtifact(name), phase));
    return this.restore(false);
  }

  /** The draft of a phase that failed is kept by default, to show how far it got. */
  async restore(keepsDraft = true): Promise<void> {
    const { job } = this;
    await job.task.queue.flush();
    const stored = await quick.listArtifacts();
    for (const [name, hash] of Object.entries(job.published)) {
      if (stored[name] !== hash) job.publish(name, hash);
    }
    for (const [name, hash] of Object.entries(stored)) {
      const isKeptDraft = keepsDraft && hash === null && phaseOfArtifact(name) === job.phase;
      if (name in job.published || this.skipped.includes(name) || isKeptDraft) continue;
      if (job.phaselessArtifacts.has(name)) continue;
      const metadata = { ...artifactHeader(name).metadata, withdrawn: true };
      job.task.queue.artifact({ name, metadata, text: WITHDRAWN, withdraw: true });
      if (name === EVIDENCE_FILE) job.task.note({ labels: { tests: null } });
    }
  }
}
