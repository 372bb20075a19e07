import { isCancellation } from '@temporalio/workflow';
import { EVIDENCE_FILE } from '../../../src/domain/sparc/artifacts';
import { causeOf, untilFaults } from '../../task';
import { sandboxQueue } from '../../activities';
import type { Bench } from './bench';
import type { Job } from '../../sparc/job';

// The verdict does not rest on strength, so a fault there must not hold up or fail the task.
const FEW_ATTEMPTS = { retry: untilFaults(3) };

/** The benches whose strength is left for completion to measure. */
const postponed = new WeakMap<Job, Bench>();

/** Measures coverage and mutation score of the generated tests, on the delivered code. */
export async function measureStrength(job: Job, bench: Bench): Promise<void> {
  if (!bench.generated) return;
  job.say('strength', 'Measuring coverage and mutation score.');
  await measure(job, bench);
}

/** Leaves the measuring to `besideStrength`, if the README is written next and may share the time. */
export function postponeStrength(job: Job, bench: Bench): boolean {
  const { phases, approve } = job.options;
  const goesStraightOn = phases.includes('completion') && !approve.includes('refinement');
  if (!bench.generated || !goesStraightOn || job.width === 1) return false;
  postponed.set(job, bench);
  return true;
}

/** A refinement that is redone must not be given the evidence of the one before. */
export function forgetStrength(job: Job): void {
  postponed.delete(job);
}

/** Runs `work` while any postponed strength is measured. The evidence gets it however `work` ends. */
export async function besideStrength<T>(job: Job, work: () => Promise<T>): Promise<T> {
  const bench = postponed.get(job);
  if (!bench || !(EVIDENCE_FILE in job.published)) return work();
  const addToEvidence = async (): Promise<void> => {
    await measure(job, bench);
    await bench.publishEvidence(bench.ruling?.verdict ?? 'failed');
    postponed.delete(job);
    await job.task.queue.flush();
  };
  const [worked, measured] = await Promise.allSettled([work(), addToEvidence()]);
  if (worked.status === 'rejected') throw worked.reason;
  if (measured.status === 'rejected') throw measured.reason;
  return worked.value;
}

async function measure(job: Job, bench: Bench): Promise<void> {
  const { generated, code } = bench;
  if (!generated || !code) return;
  try {
    bench.strength = await job.run(
      sandboxQueue('coverage and mutation', FEW_ATTEMPTS).measureStrength,
      {
        language: job.prepared.brief.language,
        codeHash: code.sha256,
        testsHash: generated.hash,
        disputed: bench.disputedNames,
        mutationSeconds: job.options.mutationSeconds,
      },
    );
  } catch (error) {
    if (isCancellation(error)) throw error;
    job.notices.add(`The tests' strength was not measured: ${causeOf(error)}`);
  }
}
