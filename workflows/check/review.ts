import { isCancellation } from '@temporalio/workflow';
import { isPatchName } from '../../src/domain/check-task';
import { sandboxQueue } from '../activities';
import type { RepoJob } from '../sparc/repo-job';
import { causeOf } from '../task';

const ATTACHMENT = 'the result of running the tests without the patch and with it';
const NOT_RUN = 'The patch was not run: ';

/** A reviewer that is given a patch starts from what the judge found. It reviews one that cannot be run, too. */
export async function checkForReview(job: RepoJob): Promise<void> {
  const { task, options, repository } = job;
  const [patch, ...others] = task.request.files.filter(({ name }) => isPatchName(name));
  if (options.deliverable !== 'review' || !patch) return;
  const wasRefused = [...job.notices].some((notice) => notice.startsWith(NOT_RUN));
  if (wasRefused || job.phaselessArtifacts.size > 0) return;
  const { job: kind, mutationSeconds, budget } = options;

  job.say('check', 'Checking the patch before the review.');
  try {
    if (others.length > 0) throw new Error('a check takes one patch, and several were sent.');
    const { verdict, text, artifacts, summaryHash } = await job.run(
      sandboxQueue('check the patch').judgeSentPatch,
      {
        repository,
        patchHash: patch.hash,
        requestHash: task.request.textHash,
        existingTests: job.testPolicy,
        job: kind,
        mutationSeconds,
        budget,
      },
    );
    for (const artifact of artifacts) {
      task.queue.artifact(artifact);
      // A retry has taken them over as the work of a refinement, and this task has none.
      delete job.published[artifact.name];
      job.phaselessArtifacts.add(artifact.name);
    }
    task.note({ labels: { verdict } });
    job.notices.add(text);
    job.prepared.attachments.unshift({ name: ATTACHMENT, text: { hash: summaryHash } });
  } catch (error) {
    if (isCancellation(error)) throw error;
    job.notices.add(NOT_RUN + causeOf(error));
  }
}
