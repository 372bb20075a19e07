import type { StoredDraft } from '../../../activities/model/drafting';
import { DEFAULT_CANDIDATES, LOCAL_MODEL_CANDIDATES } from '../../../src/domain/sparc/options';
import { isGreen, type Trial } from '../../../src/domain/sparc/trial';
import { report, type Bench } from './bench';
import type { Job } from '../../sparc/job';
import { Repairs } from './repairs';
import { hearWitnesses } from './witnesses';

const MOST_DRAWN_AHEAD = 3;
const CONTESTED =
  ' Different candidates agree against a generated test, so no repair was made to obey it.' +
  ' To settle it, put that call and its value in the request.';
const BREAKS_EARLIER_TESTS =
  ' It breaks a test of this context\'s earlier task. If that is meant, set existingTests to "update".';

/** Draws candidates and repairs them until one passes the frozen tests. */
export async function green(job: Job, bench: Bench): Promise<Trial> {
  const repairs = new Repairs(job, bench);
  let unusable: string | undefined;
  /** Code that only a generated test faults. The next candidate is its second opinion. */
  let doubted: Trial | undefined;
  const drawAlone = (): boolean => doubted !== undefined;

  for await (const [candidate, { content, problem }] of candidates(job, bench, drawAlone)) {
    if (problem) {
      unusable = problem;
      job.say('green', `TDD Green Phase: candidate ${candidate} is unusable: ${problem}.`);
      continue;
    }
    const trial = await tryOut(job, bench, candidate, content.hash);
    const isContested = trial && repairs.standingOf(trial) === 'contested';
    const heard = isContested ? await hearWitnesses(job, bench, trial) : undefined;
    if (heard === 'deadlock') break;
    let result = heard ?? (trial && (await repairs.whileGaining(trial)));
    if (doubted && !(result && isGreen(result))) {
      result = await repairs.whileGaining(doubted, { unsupported: true });
      doubted = undefined;
    } else if (result && repairs.standingOf(result) === 'unsupported') {
      doubted = result;
    }
    if (result && isGreen(result)) return accept(job, bench, repairs, result);
  }

  if (!bench.best) throw new Error(`the model wrote no usable code: ${unusable}.`);
  const last = await repairs.untilSpent(bench.best);
  if (isGreen(last)) return accept(job, bench, repairs, last);
  const doubt = repairs.standingOf(bench.best) === 'contested' ? CONTESTED : '';
  const { kinds } = await bench.judge(bench.best);
  const hint = kinds.includes('broke-test') ? BREAKS_EARLIER_TESTS : '';
  throw new Error(
    `no candidate passed the tests; in the best, ${bench.best.headline}${doubt}${hint}`,
  );
}

function mostCandidates({ options, prepared }: Job): number {
  const fitting = prepared.model.takesPrefix ? LOCAL_MODEL_CANDIDATES : DEFAULT_CANDIDATES;
  return options.candidates ?? fitting;
}

/** A twin is not run: that would cost time, and give flaky code another chance. */
async function tryOut(
  job: Job,
  bench: Bench,
  candidate: number,
  hash: string,
): Promise<Trial | undefined> {
  const twin = bench.candidates.find(({ codeHash }) => codeHash === hash);
  if (twin) {
    const text = `candidate ${candidate} is the same as candidate ${twin.candidate}`;
    job.say('green', `TDD Green Phase: ${text}.`);
    return undefined;
  }
  const trial = await bench.run('green', candidate, hash);
  report(job, 'green', `TDD Green Phase: candidate ${candidate}`, trial);
  bench.keepIfBest(trial);
  bench.candidates.push(trial);
  return trial;
}

/** The first is drawn alone, since it is often enough; later ones a few at a time. */
async function* candidates(
  job: Job,
  bench: Bench,
  drawAlone: () => boolean,
): AsyncGenerator<[number, StoredDraft]> {
  const total = mostCandidates(job);
  for (let next = 1; next <= total;) {
    const ahead = Math.min(job.width, MOST_DRAWN_AHEAD, total - next + 1, job.meter.callsLeft - 3);
    const length = next === 1 || drawAlone() ? 1 : Math.max(1, ahead);
    const numbers = Array.from({ length }, (_, i) => next + i);
    job.say('green', `TDD Green Phase: writing candidate ${numbers.join(', ')}.`);
    // All are awaited: a call that fails must not cost the others, nor leave one streaming.
    const draws = await Promise.allSettled(
      numbers.map((candidate) =>
        job.draft(
          { step: 'green', candidate, draw: candidate - 1 + job.variation, tests: bench.tests },
          {
            summary: `green, candidate ${candidate}`,
            streamTo: candidate === next ? job.files.implementation : undefined,
          },
        ),
      ),
    );
    for (const [index, draw] of draws.entries()) {
      if (draw.status === 'fulfilled') yield [next + index, draw.value];
    }
    for (const draw of draws) if (draw.status === 'rejected') throw draw.reason;
    next += numbers.length;
  }
}

async function accept(job: Job, bench: Bench, repairs: Repairs, passing: Trial): Promise<Trial> {
  const trial = bench.restsOnWitnesses ? passing : await repairs.ofTypeErrors(passing);
  const caveat = repairs.caveatOn(trial);
  if (caveat) job.notices.add(caveat);
  bench.best = trial;
  bench.deliver(job.files.implementation, trial.codeHash);
  return trial;
}

export async function writeUntested(job: Job, bench: Bench): Promise<void> {
  let unusable: string | undefined;
  for (let draw = 0; draw < mostCandidates(job); draw++) {
    job.say('green', 'Writing the code, without tests.');
    const { content, problem } = await job.draft(
      { step: 'green', candidate: draw + 1, draw: draw + job.variation, tests: [] },
      { summary: 'code without tests', streamTo: job.files.implementation },
    );
    if (!problem) return bench.deliver(job.files.implementation, content.hash);
    unusable = problem;
  }
  throw new Error(`the model wrote no usable code: ${unusable}.`);
}
