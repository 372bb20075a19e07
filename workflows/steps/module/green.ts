import type { StoredDraft } from '../../../activities/model/drafting';
import { questionInOneLine } from '../../../src/domain/sparc/agreement';
import { DEFAULT_CANDIDATES, LOCAL_MODEL_CANDIDATES } from '../../../src/domain/sparc/options';
import { isGreen, type Trial } from '../../../src/domain/sparc/trial';
import type { Job } from '../../sparc/job';
import { Poll } from './poll';
import { report, type ModuleProof } from './proof';
import { askCaller, chosenPrograms } from './question';
import { Repairs } from './repairs';

const MOST_DRAWN_AHEAD = 3;
const BREAKS_EARLIER_TESTS =
  ' It breaks a test of this context\'s earlier task. If that is meant, set existingTests to "update".';

type Candidate = Pick<Trial, 'candidate' | 'codeHash'>;

/** Finds code that passes the frozen tests, or that candidates agree on. If they split, it asks. */
export async function green(job: Job, proof: ModuleProof): Promise<Trial> {
  const repairs = new Repairs(job, proof);
  const chosen = await chosenPrograms(job);
  let known: Candidate[] = chosen.map((codeHash) => ({ candidate: ++proof.drawn, codeHash }));
  for (;;) {
    const poll = new Poll(job, proof);
    const found =
      (await recount(job, proof, poll, known)) ?? (await search(job, proof, poll, repairs));
    if (found && poll.question && !proof.inputsHash && !proof.overrulesTest) {
      const question = questionInOneLine(poll.question);
      job.notices.add(
        `The code follows a generated test that a candidate contradicts. ${question}`,
      );
    }
    if (found) return accept(job, proof, repairs, found);
    if (!poll.question) throw await failure(proof, poll);
    // A reply that gives no value is guidance, which only new candidates can follow.
    known = (await askCaller(job, proof, poll.question)) ? poll.voters : [];
  }
}

/** Without inputs to compare on, the generated tests are the second opinion. */
const needsNoVote = (proof: ModuleProof, trial: Trial): boolean =>
  isGreen(trial) && !proof.inputsHash;

/** Holds the candidates from before the caller's answer to that answer. */
async function recount(
  job: Job,
  proof: ModuleProof,
  poll: Poll,
  known: Candidate[],
): Promise<Trial | undefined> {
  proof.best = undefined;
  for (const { candidate, codeHash } of known) {
    const trial = await proof.run('green', candidate, codeHash);
    report(job, 'green', `TDD Green Phase: candidate ${candidate} again`, trial);
    proof.keepIfBest(trial);
    if (needsNoVote(proof, trial)) return trial;
    await poll.add(trial);
  }
  return poll.winner();
}

async function search(
  job: Job,
  proof: ModuleProof,
  poll: Poll,
  repairs: Repairs,
): Promise<Trial | undefined> {
  if (poll.isSplit) return undefined;
  const tried = new Map<string, Trial>();
  let unusable: string | undefined;
  for await (const [candidate, { content, problem }] of draws(job, proof, poll)) {
    unusable = problem ?? unusable;
    const twin = tried.get(content.hash);
    if (problem)
      job.say('green', `TDD Green Phase: candidate ${candidate} is unusable: ${problem}.`);
    else if (twin) {
      // It is not run: that would cost time, and give flaky code another chance.
      const text = `candidate ${candidate} is the same as candidate ${twin.candidate}`;
      job.say('green', `TDD Green Phase: ${text}.`);
      await poll.add({ ...twin, candidate });
    } else {
      const drawn = await proof.run('green', candidate, content.hash);
      report(job, 'green', `TDD Green Phase: candidate ${candidate}`, drawn);
      proof.keepIfBest(drawn);
      tried.set(content.hash, drawn);
      const trial = await repairs.whileGaining(drawn);
      if (needsNoVote(proof, trial)) return trial;
      await poll.add(trial);
    }
    const winner = await poll.winnerSoFar();
    if (winner) return winner;
  }

  const winner = await poll.winner();
  if (winner || (poll.isSplit && poll.question)) return winner;
  const { best } = proof;
  if (!best) throw new Error(`the model wrote no usable code: ${unusable}.`);
  const repaired = await repairs.untilSpent(best);
  if (needsNoVote(proof, repaired)) return repaired;
  if (repaired !== best) await poll.add(repaired);
  return poll.winner();
}

function mostCandidates({ options, prepared }: Job): number {
  const fitting = prepared.model.takesPrefix ? LOCAL_MODEL_CANDIDATES : DEFAULT_CANDIDATES;
  return options.candidates ?? fitting;
}

/** A few at a time, but alone where one more may be enough: the first, and once any has a vote. */
async function* draws(
  job: Job,
  proof: ModuleProof,
  poll: Poll,
): AsyncGenerator<[number, StoredDraft]> {
  const last = proof.drawn + mostCandidates(job);
  while (proof.drawn < last && !poll.hasWaitedEnough) {
    const next = proof.drawn + 1;
    const ahead = Math.min(
      job.width,
      MOST_DRAWN_AHEAD,
      last - proof.drawn,
      job.meter.callsLeft - 3,
    );
    const length = next === 1 || poll.voters.length > 0 ? 1 : Math.max(1, ahead);
    const numbers = Array.from({ length }, () => ++proof.drawn);
    job.say('green', `TDD Green Phase: writing candidate ${numbers.join(', ')}.`);
    // All are awaited: a call that fails must not cost the others, nor leave one streaming.
    const results = await Promise.allSettled(
      numbers.map((candidate) =>
        job.draft(
          { step: 'green', candidate, draw: candidate - 1 + job.variation, tests: proof.tests },
          {
            summary: `green, candidate ${candidate}`,
            streamTo: candidate === next ? job.files.implementation : undefined,
          },
        ),
      ),
    );
    for (const [index, result] of results.entries()) {
      if (result.status === 'fulfilled') yield [next + index, result.value];
    }
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
}

async function accept(
  job: Job,
  proof: ModuleProof,
  repairs: Repairs,
  passing: Trial,
): Promise<Trial> {
  proof.inputsHash = undefined;
  const trial = proof.overrulesTest ? passing : await repairs.ofTypeErrors(passing);
  proof.best = trial;
  proof.deliver(job.files.implementation, trial.codeHash);
  return trial;
}

async function failure(proof: ModuleProof, { dissent }: Poll): Promise<Error> {
  const { best } = proof;
  if (!best?.headline) {
    const cause = dissent
      ? `the candidates disagree. ${questionInOneLine(dissent)} Say that in the request`
      : 'no two candidates return the same plain values, so nothing could be tested. Add an example to the request';
    return new Error(`${cause}, or attach tests.`);
  }
  const { kinds } = await proof.judge(best);
  const hint = kinds.includes('broke-test') ? BREAKS_EARLIER_TESTS : '';
  return new Error(`no candidate passed the tests; in the best, ${best.headline}${hint}`);
}

export async function writeUntested(job: Job, proof: ModuleProof): Promise<void> {
  let unusable: string | undefined;
  for (let draw = 0; draw < mostCandidates(job); draw++) {
    job.say('green', 'Writing the code, without tests.');
    const { content, problem } = await job.draft(
      { step: 'green', candidate: draw + 1, draw: draw + job.variation, tests: [] },
      { summary: 'code without tests', streamTo: job.files.implementation },
    );
    if (!problem) return proof.deliver(job.files.implementation, content.hash);
    unusable = problem;
  }
  throw new Error(`the model wrote no usable code: ${unusable}.`);
}
