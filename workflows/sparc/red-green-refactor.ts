import { CancellationScope } from '@temporalio/workflow';
import type { Ruling } from '../../src/domain/judge/ruling';
import type { Verdict } from '../../src/domain/judge/evidence';
import { commandIn } from '../../src/domain/sparc/replies';
import { HistoryIsLong } from './new-runs';
import type { Job } from './job';

export type Outcome = Pick<Ruling, 'verdict' | 'headline' | 'testChanges'>;

/** Proposes changes, one step at a time. A step returns once its gate accepts, or throws. */
export interface Author {
  /** Gets the tests that the code must meet, and sees them fail. */
  red(): Promise<void>;
  green(): Promise<void>;
  /** May tidy the code under the same tests. What breaks anything is dropped. */
  refactor(): Promise<void>;
  /** In place of all three, for a task that runs no tests. */
  writeUntested(): Promise<void>;
  /** The judge's word on the work as it stands. */
  judge(): Promise<Outcome>;
  /** Publishes the work, or the best attempt, with its evidence. */
  deliver(verdict: Verdict): Promise<void>;
}

/** The refinement phase, for any author. However it ends, the best attempt and the evidence are kept. */
export async function redGreenRefactor(
  job: Job,
  newAuthor: (isRedone: boolean) => Author | Promise<Author>,
): Promise<void> {
  let author = await newAuthor(false);
  const deliver = (verdict: Verdict): Promise<void> =>
    CancellationScope.nonCancellable(() => author.deliver(verdict));
  let outcome: Outcome;
  try {
    outcome = await cycle(job, author);
    while (!(await mayChangeTests(job, outcome)))
      outcome = await cycle(job, (author = await newAuthor(true)));
  } catch (error) {
    if (!(error instanceof HistoryIsLong)) await deliver('failed');
    throw error;
  }
  await deliver(outcome.verdict);
}

async function cycle(job: Job, author: Author): Promise<Outcome> {
  if (!job.runsTests) {
    await author.writeUntested();
    return { verdict: 'untested' };
  }
  if (job.kind === 'fix' || job.kind === 'tests') await author.red();
  if (job.kind !== 'tests') {
    await author.green();
    if (job.options.tddEnabled) await author.refactor();
  }
  const outcome = await author.judge();
  if (outcome.verdict === 'failed')
    throw new Error(`the judge refuses the work: ${outcome.headline}.`);
  return outcome;
}

/** Under `existingTests: ask`, any reply but "approve" has the work redone with the old tests kept. */
async function mayChangeTests(job: Job, { testChanges }: Outcome): Promise<boolean> {
  if (!testChanges || job.existingTests !== 'ask') return true;
  const question = `The work passes, but changes tests that were there before:\n\n${testChanges}\n\nReply "approve" to allow that, or say what to do instead.`;
  const reply = await job.ask(question, 'test-changes');
  await job.messages.heed(reply);
  if (commandIn(reply.text) === 'approve') {
    await job.task.record(`The changes to tests were approved by ${reply.from}.`);
    return true;
  }
  job.existingTests = 'keep';
  job.enter('refinement');
  job.vary();
  return false;
}
