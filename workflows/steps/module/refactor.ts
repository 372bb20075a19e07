import { isGreen, type Trial } from '../../../src/domain/sparc/trial';
import { report, type ModuleProof } from './proof';
import type { Job } from '../../sparc/job';

/** Tidies green code. The final file is the green code itself if that breaks anything. */
export async function refactor(job: Job, proof: ModuleProof, green: Trial): Promise<Trial> {
  let final = green;
  try {
    const tidied = proof.overrulesTest ? undefined : await tryRefactoring(job, proof, green);
    final = tidied ?? (await confirm(job, proof, green));
  } finally {
    // Also on failure, so that half a streamed reply never stands as the final code.
    proof.best = final;
    proof.deliver(job.files.final, final.codeHash);
  }
  return final;
}

async function tryRefactoring(
  job: Job,
  proof: ModuleProof,
  green: Trial,
): Promise<Trial | undefined> {
  job.say('refactor', 'TDD Blue Phase: refactoring under the frozen tests.');
  const { content, problem } = await job.draft(
    { step: 'refactor', tests: proof.tests, code: { hash: green.codeHash } },
    { streamTo: job.files.final },
  );
  if (problem) return undefined;
  const trial = await proof.run('refactor', green.candidate, content.hash);
  const kept = keepsBehaviour(trial, green);
  report(job, 'refactor', 'TDD Blue Phase: refactored', trial, kept ? '' : '; rolled back');
  return kept ? trial : undefined;
}

/** The last run on record is always that of the delivered code. */
async function confirm(job: Job, proof: ModuleProof, green: Trial): Promise<Trial> {
  const again = await proof.run('refactor', green.candidate, green.codeHash);
  report(job, 'refactor', 'TDD Blue Phase: kept the green code', again);
  if (isGreen(again)) return again;
  throw new Error(`the same code passed and then failed, so a test is flaky: ${again.headline}`);
}

function keepsBehaviour(trial: Trial, green: Trial): boolean {
  return isGreen(trial) && trial.typeProblems <= green.typeProblems;
}
