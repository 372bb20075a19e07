import { PATCH_FILE, SUMMARY_FILE } from '../../src/domain/sparc/artifacts';
import type { Phase } from '../../src/domain/sparc/phases';
import { quick } from '../activities';
import { ref, type Job } from '../sparc/job';
import { redGreenRefactor } from '../sparc/red-green-refactor';
import type { RepoJob } from '../sparc/repo-job';
import { complete, specify, writeDocument } from './documents';
import { ModuleAuthor } from './module/author';
import { ModuleProof } from './module/proof';
import { RepoAuthor } from './repo/author';

// The `steps` engine: a fixed pipeline of single model calls, for models that do not call tools.

/** The five phases, for one module and its tests. */
export class ModuleSteps {
  /** Of the last refinement. */
  private proof?: ModuleProof;

  constructor(private readonly job: Job) {}

  async work(phase: Phase): Promise<void> {
    const { job } = this;
    const document = job.documentOf(phase);
    if (document === 'specification') return specify(job);
    if (document === 'completion') return complete(job, this.proof);
    if (document) return writeDocument(job, document);
    await redGreenRefactor(job, () => new ModuleAuthor(job, (this.proof = new ModuleProof(job))));
  }
}

/** The five phases, for a repository. The documents are written as for a module, with it in view. */
export async function repoSteps(job: RepoJob, phase: Phase): Promise<void> {
  await job.survey();
  const document = job.documentOf(phase);
  if (!document) return redGreenRefactor(job, () => new RepoAuthor(job));
  if (document === 'specification') return specify(job);
  if (document !== 'completion') return writeDocument(job, document);
  job.say('completion', 'Completion: describing the change.');
  const { content } = await job.write(
    { step: 'completion', code: ref(job.available[PATCH_FILE]) },
    { streamTo: SUMMARY_FILE },
  );
  job.publish(SUMMARY_FILE, await quick.composePullRequest(content, job.available));
}
