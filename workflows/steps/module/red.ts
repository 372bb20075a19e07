import type { RedResult, SuiteSource } from '../../../activities/judge/module/freezing';
import { quick } from '../../activities';
import type { ModuleProof } from './proof';
import type { Job } from '../../sparc/job';

const SUITE_DRAWS = 4;
const SCRIPT_FORM = 'Send node:test tests that import ./implementation and skip nothing.';
const PYTHON_FORM = 'Send pytest tests that import implementation and skip nothing.';

/** Gathers the tests, sees them fail on stubs, and freezes them. No code exists yet. */
export async function red(
  job: Job,
  proof: ModuleProof,
  { generate }: { generate: boolean },
): Promise<void> {
  const examples = await findExamples(job);
  for (const { name, text } of job.prepared.callerTests) {
    await freeze(job, proof, { kind: 'caller-tests', file: name, hash: text.hash });
  }
  const stated = generate ? examples : undefined;
  // The examples need nothing from the model, so they can run while it writes.
  const early = stated && proof.runOnStubs(stated);
  if (job.width > 1) early?.catch(() => undefined);
  else await early;
  const generated = generate ? await drawSuite(job, proof) : undefined;
  if (stated) await freeze(job, proof, stated, early);

  if (generated) {
    proof.suites.push(generated.suite);
    proof.disputed.push(...generated.disputes);
  }
  if (!proof.inputsHash && !proof.suites.some(({ isRed }) => isRed)) {
    throw new Error(
      'no test with an assertion fails on empty stubs, so passing would prove nothing.',
    );
  }
}

async function findExamples(job: Job): Promise<SuiteSource | undefined> {
  const { language, request, callerTests, guidance } = job.brief;
  const { hash, contradiction } = await quick.findExamples({
    language,
    request,
    callerTests,
    guidance,
  });
  if (contradiction) throw new Error(`the request contradicts itself: ${contradiction}.`);
  return hash ? { kind: 'examples', file: job.files.examples, hash } : undefined;
}

/** Takes in the examples that the caller has sent since red. Gives whether there were any. */
export async function refreezeExamples(job: Job, proof: ModuleProof): Promise<boolean> {
  const examples = await findExamples(job);
  const at = proof.suites.findIndex(({ kind }) => kind === 'examples');
  if (!examples || examples.hash === proof.suites[at]?.hash) return false;
  if (at >= 0) proof.suites.splice(at, 1);
  await freeze(job, proof, examples);
  return true;
}

/** Tests that are not drawn again. They must pass even where stubs cannot make them fail. */
export async function freeze(
  job: Job,
  proof: ModuleProof,
  source: SuiteSource,
  running?: Promise<RedResult>,
): Promise<void> {
  job.publish(source.file, source.hash);
  const result = await (running ?? proof.runOnStubs(source));
  if (result.hopeless) {
    const cause = `no code can pass ${source.file}: ${result.problem?.replace(/\.$/, '')}.`;
    const form = job.prepared.brief.language === 'python' ? PYTHON_FORM : SCRIPT_FORM;
    throw new Error(source.kind === 'caller-tests' ? `${cause} ${form}` : cause);
  }
  proof.suites.push(result.suite);
  announce(job, result);
}

/** Gives no suite where the model lists inputs: the tests then come from the candidates. */
async function drawSuite(job: Job, proof: ModuleProof): Promise<RedResult | undefined> {
  const file = job.files.tests;
  const inputsWillDo = job.prepared.model.takesPrefix && job.kind !== 'tests';
  let rejected: string | undefined;
  /** Usable once a broken test is set aside. The model first gets one draw to do better. */
  let flawed: RedResult | undefined;
  for (let draw = 0; draw < SUITE_DRAWS; draw++) {
    const again = rejected ? ` again, because ${rejected}` : '';
    job.say(
      'red',
      `TDD Red Phase: writing the ${inputsWillDo ? "tests' inputs" : 'tests'}${again}.`,
    );
    const { content, problem, isInputs } = await job.draft(
      { step: 'red', draw: draw + job.variation, rejected, inputsWillDo },
      { summary: `red, draw ${draw + 1}`, streamTo: inputsWillDo ? undefined : file },
    );
    if (isInputs && !problem) {
      proof.inputsHash = content.hash;
      return undefined;
    }
    if (!isInputs) job.publish(file, content.hash);
    const result = problem
      ? undefined
      : await proof.runOnStubs({ kind: 'generated-tests', file, hash: content.hash });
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
