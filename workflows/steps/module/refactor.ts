import { CancellationScope } from '@temporalio/workflow';
import { isGreen, type Trial } from '../../../src/domain/sparc/trial';
import { report, type Bench } from './bench';
import type { Job } from '../../sparc/job';

/** Tidies green code. The final file is the green code itself if that breaks anything. */
export async function refactor(job: Job, bench: Bench, green: Trial): Promise<Trial> {
  let final = green;
  try {
    const tidied = bench.restsOnWitnesses ? undefined : await tryRefactoring(job, bench, green);
    final = tidied ?? (await confirm(job, bench, green));
  } finally {
    // Also on failure, so that half a streamed reply never stands as the final code.
    bench.best = final;
    await CancellationScope.nonCancellable(() =>
      Promise.resolve(bench.deliver(job.files.final, final.codeHash)),
    );
  }
  return final;
}

async function tryRefactoring(job: Job, bench: Bench, green: Trial): Promise<Trial | undefined> {
  job.say('refactor', 'TDD Blue Phase: refactoring under the frozen tests.');
  const { content, problem } = await job.draft(
    { step: 'refactor', tests: bench.tests, code: { hash: green.codeHash } },
    { streamTo: job.files.final },
  );
  if (problem) return undefined;
  const trial = await bench.run('refactor', green.candidate, content.hash);
  const kept = keepsBehaviour(trial, green);
  report(job, 'refactor', 'TDD Blue Phase: refactored', trial, kept ? '' : '; rolled back');
  return kept ? trial : undefined;
}

/** The last run on record is always that of the delivered code. */
async function confirm(job: Job, bench: Bench, green: Trial): Promise<Trial> {
  const again = await bench.run('refactor', green.candidate, green.codeHash);
  report(job, 'refactor', 'TDD Blue Phase: kept the green code', again);
  if (isGreen(again)) return again;
  throw new Error(`the same code passed and then failed, so a test is flaky: ${again.headline}`);
}

function keepsBehaviour(trial: Trial, green: Trial): boolean {
  return isGreen(trial) && trial.typeProblems <= green.typeProblems;
}
