import { isCancellation } from '@temporalio/workflow';
import { EVIDENCE_FILE } from '../../../src/domain/sparc/artifacts';
import { causeOf, untilFaults } from '../../task';
import { sandboxQueue } from '../../activities';
import type { ModuleProof } from './proof';
import type { Job } from '../../sparc/job';

// The verdict does not rest on strength, so a fault there must not hold up or fail the task.
const FEW_ATTEMPTS = { retry: untilFaults(3) };

/** Measures coverage and mutation score of the generated tests, now or beside the README. */
export async function measureStrength(job: Job, proof: ModuleProof): Promise<void> {
  if (!proof.generated) return;
  proof.owesStrength = mayPostpone(job);
  if (proof.owesStrength) return;
  job.say('strength', 'Measuring coverage and mutation score.');
  await measure(job, proof);
}

/** Whether the README is written next, and may share its time with the measuring. */
function mayPostpone({ options, width }: Job): boolean {
  const { phases, approve } = options;
  return phases.includes('completion') && !approve.includes('refinement') && width > 1;
}

/** Runs `work` while the postponed strength is measured. The evidence gets it however `work` ends. */
export async function besideStrength<T>(
  job: Job,
  proof: ModuleProof | undefined,
  work: () => Promise<T>,
): Promise<T> {
  if (!proof?.owesStrength || !(EVIDENCE_FILE in job.published)) return work();
  const addToEvidence = async (): Promise<void> => {
    await measure(job, proof);
    await proof.publishEvidence(proof.ruling?.verdict ?? 'failed');
    proof.owesStrength = false;
    await job.task.queue.flush();
  };
  const [worked, measured] = await Promise.allSettled([work(), addToEvidence()]);
  if (worked.status === 'rejected') throw worked.reason;
  if (measured.status === 'rejected') throw measured.reason;
  return worked.value;
}

async function measure(job: Job, proof: ModuleProof): Promise<void> {
  const { generated, code } = proof;
  if (!generated || !code) return;
  try {
    proof.strength = await job.run(
      sandboxQueue('coverage and mutation', FEW_ATTEMPTS).measureStrength,
      {
        language: job.prepared.brief.language,
        codeHash: code.sha256,
        testsHash: generated.hash,
        disputed: proof.disputedNames,
        mutationSeconds: job.options.mutationSeconds,
      },
    );
  } catch (error) {
    if (isCancellation(error)) throw error;
    job.notices.add(`The tests' strength was not measured: ${causeOf(error)}`);
  }
}
