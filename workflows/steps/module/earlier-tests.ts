import { EVIDENCE_FILE } from '../../../src/domain/sparc/artifacts';
import type { FrozenSuite, Trial } from '../../../src/domain/sparc/trial';
import { quick, sandboxQueue } from '../../activities';
import type { Job } from '../../sparc/job';
import type { ModuleProof } from './proof';

async function freeze(proof: ModuleProof, file: string, hash: string): Promise<FrozenSuite> {
  return (await proof.runOnStubs({ kind: 'earlier-tests', file, hash })).suite;
}

function enforce(job: Job, proof: ModuleProof, suite: FrozenSuite): void {
  job.publish(suite.file, suite.hash);
  proof.suites.push(suite);
}

/** A follow-up's base is the context's latest code, with the tests that it passed. */
export async function recallEarlierTests(job: Job, proof: ModuleProof): Promise<void> {
  const { inherited, brief } = job.prepared;
  const codeHash = job.codeIn(inherited);
  if (!codeHash) return;
  const earlier = await quick.findEarlierTests(brief.language, codeHash, inherited[EVIDENCE_FILE]);
  for (const { file, hash } of earlier) {
    if (proof.suites.some((suite) => suite.hash === hash)) continue;
    const suite = await freeze(proof, file, hash);
    proof.earlier.push(suite);
    if (job.testPolicy === 'keep') enforce(job, proof, suite);
  }
}

/** Where earlier tests may change, those that the new code passes go on, and the judge lists the rest. */
export async function dropChangedTests(job: Job, proof: ModuleProof, green: Trial): Promise<Trial> {
  if (job.testPolicy === 'keep' || proof.earlier.length === 0) return green;
  for (const suite of proof.earlier) {
    const { trimEarlierTests } = sandboxQueue(`${suite.file} on the new code`);
    const hash = await job.run(trimEarlierTests, job.brief.language, green.codeHash, suite);
    if (hash)
      enforce(job, proof, hash === suite.hash ? suite : await freeze(proof, suite.file, hash));
  }
  return (proof.best = await proof.run('green', green.candidate, green.codeHash));
}
