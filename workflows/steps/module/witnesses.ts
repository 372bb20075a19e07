import { witnessFile } from '../../../src/domain/sparc/artifacts';
import type { Dispute } from '../../../src/domain/sparc/evidence';
import { isGreen, type Trial } from '../../../src/domain/sparc/trial';
import { alliesOf } from '../../../src/domain/sparc/witnesses';
import { sandboxQueue } from '../../activities';
import type { Bench } from './bench';
import type { Job } from '../../sparc/job';

/**
 * Lets a new candidate and an earlier one outvote a local model's generated test. Gives the earlier
 * one, now green; or `deadlock` if they agree against more tests than may be set aside.
 */
export async function hearWitnesses(
  job: Job,
  bench: Bench,
  trial: Trial,
): Promise<Trial | 'deadlock' | undefined> {
  const { generated } = bench;
  // Given tests that even a stub passes cannot vouch for a witness.
  const canVouch = bench.suites.some((suite) => suite.isRed && suite !== generated);
  if (!generated || !canVouch || !job.prepared.model.takesPrefix) return undefined;

  for (const ally of alliesOf(trial, bench.candidates)) {
    const codeHashes = [ally.codeHash, trial.codeHash];
    const summary = `candidates ${ally.candidate} and ${trial.candidate} against a test`;
    const { disputes, allowed } = await job.run(sandboxQueue(summary).hearWitnesses, {
      language: job.prepared.brief.language,
      generated,
      codeHashes,
      disputed: bench.disputedNames,
    });
    if (disputes.length === 0) continue;
    return allowed ? setAside(job, bench, disputes, ally, codeHashes) : 'deadlock';
  }
  return undefined;
}

/** Both programs are delivered, so that `sparc verify` can hear them again. */
async function setAside(
  job: Job,
  bench: Bench,
  disputes: Dispute[],
  first: Trial,
  codeHashes: string[],
): Promise<Trial | undefined> {
  const { language } = job.prepared.brief;
  const witnesses = codeHashes.map((sha256, at) => ({
    file: witnessFile(language, at + 1),
    sha256,
  }));
  bench.disputed.push(...disputes.map((dispute) => ({ ...dispute, witnesses })));
  for (const { file, sha256 } of witnesses) job.publish(file, sha256);
  const trial = await bench.run('green', first.candidate, first.codeHash);
  if (!isGreen(trial)) {
    bench.disputed.splice(-disputes.length);
    return undefined;
  }
  for (const { test, reason } of disputes) {
    job.say('dispute', `TDD Green Phase: set aside "${test}". ${reason}`);
  }
  return trial;
}
