import type { RedResult, SuiteSource } from '../../../activities/judge/module/freezing';
import { quick } from '../../activities';
import type { Bench } from './bench';
import type { Job } from '../../sparc/job';

const SUITE_DRAWS = 4;
const SCRIPT_FORM = 'Send node:test tests that import ./implementation and skip nothing.';
const PYTHON_FORM = 'Send pytest tests that import implementation and skip nothing.';

/** Gathers the tests, sees them fail on stubs, and freezes them. No code exists yet. */
export async function red(
  job: Job,
  bench: Bench,
  { generate }: { generate: boolean },
): Promise<void> {
  const { language, request, callerTests } = job.brief;
  const examples = await quick.findExamples({ language, request, callerTests });
  if (examples.contradiction) {
    throw new Error(`the request contradicts itself: ${examples.contradiction}.`);
  }

  for (const { name, text } of job.prepared.callerTests) {
    job.publish(name, text.hash);
    await freezeGiven(job, bench, { kind: 'caller-tests', file: name, hash: text.hash });
  }
  const stated: SuiteSource | undefined =
    generate && examples.hash
      ? { kind: 'examples', file: job.files.examples, hash: examples.hash }
      : undefined;
  // The examples need nothing from the model, so they can run while it writes.
  const early = stated && bench.runOnStubs(stated);
  if (job.width > 1) early?.catch(() => undefined);
  else await early;
  const generated = generate ? await drawSuite(job, bench) : undefined;
  if (stated) {
    job.publish(stated.file, stated.hash);
    await freezeGiven(job, bench, stated, early);
  }

  if (generated) {
    bench.suites.push(generated.suite);
    bench.disputed.push(...generated.disputes);
  }
  if (!bench.suites.some(({ isRed }) => isRed)) {
    throw new Error(
      'no test with an assertion fails on empty stubs, so passing would prove nothing.',
    );
  }
}

/** Tests that are not ours to rewrite. They must pass even where stubs cannot make them fail. */
async function freezeGiven(
  job: Job,
  bench: Bench,
  source: SuiteSource,
  running = bench.runOnStubs(source),
): Promise<void> {
  const result = await running;
  if (result.hopeless) {
    const cause = `no code can pass ${source.file}: ${result.problem?.replace(/\.$/, '')}.`;
    const form = job.prepared.brief.language === 'python' ? PYTHON_FORM : SCRIPT_FORM;
    throw new Error(source.kind === 'caller-tests' ? `${cause} ${form}` : cause);
  }
  bench.suites.push(result.suite);
  announce(job, result);
}

async function drawSuite(job: Job, bench: Bench): Promise<RedResult | undefined> {
  const file = job.files.tests;
  let rejected: string | undefined;
  /** Usable once a broken test is set aside. The model first gets one draw to do better. */
  let flawed: RedResult | undefined;
  for (let draw = 0; draw < SUITE_DRAWS; draw++) {
    const again = rejected ? ` again, because ${rejected}` : '';
    job.say('red', `TDD Red Phase: writing the tests${again}.`);
    const { content, problem } = await job.draft(
      { step: 'red', draw: draw + job.variation, rejected },
      { summary: `red, draw ${draw + 1}`, streamTo: file },
    );
    job.publish(file, content.hash);
    const result = problem
      ? undefined
      : await bench.runOnStubs({ kind: 'generated-tests', file, hash: content.hash });
    rejected = (problem ?? result?.problem)?.replace(/\.$/, '');
    const usable = rejected ? flawed : result;
    if (!usable) continue;
    if (usable.flaw && !flawed && draw + 1 < SUITE_DRAWS) {
      [flawed, rejected] = [usable, usable.flaw];
      continue;
    }
    if (usable !== result) job.publish(file, usable.suite.hash);
    announce(job, usable);
    return usable;
  }
  const cause = `the model wrote no usable tests in ${SUITE_DRAWS} tries; in the last, ${rejected}`;
  if (job.prepared.callerTests.length === 0) throw new Error(`${cause}.`);
  job.notices.add(`${file} was not used: ${cause}.`);
  return undefined;
}

function announce(job: Job, { suite, passed, failed }: RedResult): void {
  const text = `TDD Red Phase: ${suite.file} on empty stubs: ${passed} passed, ${failed} failed. Frozen.`;
  job.say('red', text, { tests: { passed, failed } });
}
