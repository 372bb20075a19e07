import { EVIDENCE_FILE } from '../../../src/domain/sparc/artifacts';
import type { FrozenSuite, Trial } from '../../../src/domain/sparc/trial';
import { quick, sandboxQueue } from '../../activities';
import type { Job } from '../../sparc/job';
import type { Bench } from './bench';

async function freeze(bench: Bench, file: string, hash: string): Promise<FrozenSuite> {
  return (await bench.runOnStubs({ kind: 'earlier-tests', file, hash })).suite;
}

function enforce(job: Job, bench: Bench, suite: FrozenSuite): void {
  job.publish(suite.file, suite.hash);
  bench.suites.push(suite);
}

/** A follow-up's base is the context's latest code, with the tests that it passed. */
export async function recallEarlierTests(job: Job, bench: Bench): Promise<void> {
  const { inherited, brief } = job.prepared;
  const codeHash = job.codeIn(inherited);
  if (!codeHash) return;
  const earlier = await quick.findEarlierTests(brief.language, codeHash, inherited[EVIDENCE_FILE]);
  for (const { file, hash } of earlier) {
    if (bench.suites.some((suite) => suite.hash === hash)) continue;
    const suite = await freeze(bench, file, hash);
    bench.earlier.push(suite);
    if (job.testPolicy === 'keep') enforce(job, bench, suite);
  }
}

/** Where earlier tests may change, those that the new code passes go on, and the judge lists the rest. */
export async function dropChangedTests(job: Job, bench: Bench, green: Trial): Promise<Trial> {
  if (job.testPolicy === 'keep' || bench.earlier.length === 0) return green;
  for (const suite of bench.earlier) {
    const { trimEarlierTests } = sandboxQueue(`${suite.file} on the new code`);
    const hash = await job.run(trimEarlierTests, job.brief.language, green.codeHash, suite);
    if (hash)
      enforce(job, bench, hash === suite.hash ? suite : await freeze(bench, suite.file, hash));
  }
  return (bench.best = await bench.run('green', green.candidate, green.codeHash));
}
