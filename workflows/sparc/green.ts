import type { StoredDraft } from '../../activities/sparc/drafting';
import { isGreen, type Trial } from '../../src/domain/sparc/trial';
import { report, type Bench } from './bench';
import type { Job } from './job';
import { Repairs } from './repairs';

const MOST_DRAWN_AHEAD = 3;

/** Draws candidates and repairs them until one passes the frozen tests. */
export async function green(job: Job, bench: Bench): Promise<Trial> {
  const repairs = new Repairs(job, bench);
  const drawn: Trial[] = [];
  let unusable: string | undefined;

  for await (const [candidate, { content, problem }] of candidates(job, bench)) {
    if (problem) {
      unusable = problem;
      await job.say('green', `TDD Green Phase: candidate ${candidate} is unusable: ${problem}.`);
      continue;
    }
    // Another run would cost time, and give flaky code another chance.
    const twin = drawn.find(({ codeHash }) => codeHash === content.hash);
    if (twin) {
      const text = `candidate ${candidate} is the same as candidate ${twin.candidate}`;
      await job.say('green', `TDD Green Phase: ${text}.`);
      continue;
    }
    const trial = await bench.run('green', candidate, content.hash);
    await report(job, 'green', `TDD Green Phase: candidate ${candidate}`, trial);
    bench.keepIfBest(trial);
    drawn.push(trial);

    const result = await repairs.whileGaining(trial);
    if (isGreen(result)) return accept(job, bench, await repairs.ofTypeErrors(result));
  }

  if (!bench.best) throw new Error(`the model wrote no usable code: ${unusable}.`);
  const last = await repairs.untilSpent(bench.best);
  if (isGreen(last)) return accept(job, bench, await repairs.ofTypeErrors(last));
  throw new Error(`no candidate passed the tests; in the best, ${bench.best.headline}`);
}

/** The first is drawn alone, since it is often enough; later ones a few at a time. */
async function* candidates(job: Job, bench: Bench): AsyncGenerator<[number, StoredDraft]> {
  const total = job.options.candidates;
  for (let next = 1; next <= total;) {
    const ahead = Math.min(job.width, MOST_DRAWN_AHEAD, total - next + 1, job.meter.callsLeft - 3);
    const numbers = Array.from({ length: next === 1 ? 1 : Math.max(1, ahead) }, (_, i) => next + i);
    await job.say('green', `TDD Green Phase: writing candidate ${numbers.join(', ')}.`);
    // All are awaited: a call that fails must not cost the others, nor leave one streaming.
    const draws = await Promise.allSettled(
      numbers.map((candidate) =>
        job.draft(
          { step: 'green', draw: candidate - 1 + job.variation, tests: bench.tests },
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

async function accept(job: Job, bench: Bench, trial: Trial): Promise<Trial> {
  bench.best = trial;
  await bench.deliver(job.files.implementation, trial.codeHash);
  return trial;
}

export async function writeUntested(job: Job, bench: Bench): Promise<void> {
  let unusable: string | undefined;
  for (let draw = 0; draw < job.options.candidates; draw++) {
    await job.say('green', 'Writing the code, without tests.');
    const { content, problem } = await job.draft(
      { step: 'green', draw: draw + job.variation, tests: [] },
      { summary: 'code without tests', streamTo: job.files.implementation },
    );
    if (!problem) return bench.deliver(job.files.implementation, content.hash);
    unusable = problem;
  }
  throw new Error(`the model wrote no usable code: ${unusable}.`);
}
