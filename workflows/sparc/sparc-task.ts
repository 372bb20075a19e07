import { CancellationScope, isCancellation } from '@temporalio/workflow';
import { EVIDENCE_FILE, phaseOfArtifact } from '../../src/domain/sparc/artifacts';
import { Meter } from '../../src/domain/sparc/budget';
import type { Deliverable, SparcOptions } from '../../src/domain/sparc/options';
import { comesBefore, type Phase } from '../../src/domain/sparc/phases';
import { causeOf, defineSkill, type TaskContext } from '../task';
import { quick, slow } from './activities';
import { Bench } from './bench';
import { complete, specify, writeDocument } from './documents';
import { Job } from './job';
import { PhaseLoop, type PhaseWork } from './phase-loop';
import { refine } from './refinement';
import { Steering } from './steering';

const SPARC: Record<Phase, PhaseWork> = {
  specification: specify,
  pseudocode: (job) => writeDocument(job, 'pseudocode'),
  architecture: (job) => writeDocument(job, 'architecture'),
  refinement: refine,
  completion: complete,
};

/** An answer or a review is a single step, which takes the place of completion. */
function workFor(deliverable: Deliverable): Record<Phase, PhaseWork> {
  if (deliverable === 'code' || deliverable === 'tests') return SPARC;
  return { ...SPARC, completion: (job) => writeDocument(job, deliverable) };
}

export const sparcTask = defineSkill<SparcOptions>(async (task) => {
  const steering = new Steering();
  let job: Job | undefined;
  try {
    job = await openJob(task);
    await new PhaseLoop(job, steering, workFor(task.options.deliverable)).run();
    return await conclude(job);
  } catch (error) {
    await CancellationScope.nonCancellable(() => recordFailure(task, job, error));
    throw error;
  }
});

async function openJob(task: TaskContext<SparcOptions>): Promise<Job> {
  const { deliverable, phases, retry, budget } = task.options;
  const isSingleStep = deliverable === 'answer' || deliverable === 'review';
  const first = isSingleStep ? 'completion' : (retry?.phase ?? phases[0] ?? 'completion');
  const meter = new Meter(budget);
  task.note({ metrics: meter.metrics });
  await task.status('Getting the model ready.', { phase: first, step: 'prepare' });

  const prepared = await slow('prepare').prepareTask(task.request, task.options);
  const job = new Job(task, prepared, meter, first);
  if (retry) {
    job.guide(retry.guidance);
    job.vary();
    await adoptEarlierPhases(job);
  }
  return job;
}

/** A retry lists the artifacts before its phase as its own, without calling the model for them. */
async function adoptEarlierPhases(job: Job): Promise<void> {
  for (const [name, hash] of Object.entries(job.prepared.retried)) {
    if (!comesBefore(phaseOfArtifact(name), job.phase)) continue;
    const restated = name === EVIDENCE_FILE && (await quick.restateEvidence(hash, false));
    await job.publish(name, restated ? restated.hash : hash);
  }
}

async function conclude(job: Job): Promise<string> {
  const { task, options, workspace } = job;
  if ((await task.takeMessages()).length > 0) {
    job.notices.add('A message came after the last step. Send it again in this context.');
  }
  const result = await judge(job);
  const unsaid = [...job.notices].filter((notice) => !result.includes(notice));
  const summary = [result, ...unsaid].join('\n');
  if (options.memory?.store) await quick.rememberResult(options.memory, summary, workspace);
  task.note({ labels: { step: 'done' } });
  return summary;
}

async function judge(job: Job): Promise<string> {
  const { deliverable } = job.options;
  const written = `Wrote ${Object.keys(job.workspace).join(', ')}.`;
  if (deliverable === 'answer' || deliverable === 'review') return written;

  const finished = job.workspace[EVIDENCE_FILE];
  const evidence = finished ? await quick.restateEvidence(finished, false) : undefined;
  if (evidence) {
    job.task.note({ labels: { verdict: evidence.verdict } });
    if (evidence.verdict === 'failed') throw new Error('refinement has not passed. Retry it.');
    return evidence.summary;
  }
  job.task.note({ labels: { verdict: 'untested' } });
  // Evidence of a refinement that was left behind must not speak for this result.
  if (job.options.phases.includes('refinement') || job.hasPublished(EVIDENCE_FILE)) {
    await new Bench(job).publishEvidence('untested');
  }
  return `Verdict: untested. ${written}`;
}

async function recordFailure(
  task: TaskContext<SparcOptions>,
  job: Job | undefined,
  error: unknown,
): Promise<void> {
  const evidence = job?.workspace[EVIDENCE_FILE];
  if (evidence) {
    const { hash } = await quick.restateEvidence(evidence, true);
    if (hash !== evidence) await job.publish(EVIDENCE_FILE, hash);
  }
  if (isCancellation(error)) return;
  task.note({ labels: { verdict: 'failed' } });
  const cause = causeOf(error);
  await quick.rememberError(cause, `Error: ${cause}\n    in ${job?.phase ?? 'preparation'}`);
}
