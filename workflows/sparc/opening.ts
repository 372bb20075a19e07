import { EVIDENCE_FILE, phaseOfArtifact } from '../../src/domain/sparc/artifacts';
import { Meter } from '../../src/domain/sparc/budget';
import { AGENT_BUDGET, type SparcTaskOptions } from '../../src/domain/sparc/options';
import { comesBefore, isPhase } from '../../src/domain/sparc/phases';
import type { Resumption } from '../../src/domain/workflow-contract';
import { mainQueue, quick } from '../activities';
import type { TaskContext } from '../task';
import { Job } from './job';
import type { OpenQuestion } from './phase-loop';
import { RepoJob } from './repo-job';

/** Reads the request. A retry, or a new run of a task, starts with what the earlier one stored. */
export async function openJob(
  task: TaskContext<SparcTaskOptions>,
): Promise<{ job: Job; question?: OpenQuestion }> {
  const { deliverable, phases, retry, budget } = task.options;
  const resumed = isPhase(task.resume?.phase) ? task.resume.phase : undefined;
  const isSingleStep = deliverable === 'answer' || deliverable === 'review';
  const first = isSingleStep
    ? 'completion'
    : (resumed ?? retry?.phase ?? phases[0] ?? 'completion');
  const meter = new Meter(budget);
  Object.assign(meter.metrics, task.resume?.metrics);
  if (task.resume?.progress) meter.useDefaults(AGENT_BUDGET);
  task.note({ metrics: meter.metrics });
  // The step `prepare` tells a later attempt that this one has no artifacts to take over.
  if (resumed)
    await task.status(`Going on from the ${first} phase in a new run.`, { phase: first });
  else
    await task.status('Reading the request, and getting the model ready.', {
      phase: first,
      step: 'prepare',
    });
  const asked = resumed ? undefined : retry?.guidance;
  const guidance = asked && (await quick.recordGuidance(asked, task.caller));

  // As a retry of itself, the task gets the very snapshot that it had.
  const own = task.resume && { retry: { taskId: task.taskId, phase: first } };
  const prepared = await mainQueue('prepare').prepareTask(task.request, {
    ...task.options,
    ...own,
  });
  const job = prepared.repository
    ? new RepoJob(prepared.repository, task, prepared, meter, first)
    : new Job(task, prepared, meter, first);
  if (prepared.conventionsReport) await task.record(prepared.conventionsReport);
  if (task.resume && resumed) return { job, question: await resume(job, task.resume) };
  if (retry) await takeOver(job, retry.taskId);
  if (guidance) job.messages.guide(guidance);
  return { job };
}

/**
 * Starts where an attempt stopped: with all that it was told, and with its artifacts of the earlier
 * phases, for which the model is not called again. `withOwnPhase` takes the job's phase too.
 */
async function takeOver(job: Job, attemptId: string, withOwnPhase = false): Promise<void> {
  const { artifacts, messages, notice } = await quick.recallAttempts(attemptId);
  if (notice) job.notices.add(notice);
  for (const message of messages) await job.messages.heed(message);
  job.vary();
  job.replaced = artifacts;

  for (const [name, hash] of Object.entries(artifacts)) {
    const phase = phaseOfArtifact(name);
    if (comesBefore(phase, job.phase)) await adopt(job, name, hash);
    else if (withOwnPhase && phase === job.phase) job.publish(name, hash);
  }
  const specification = job.published['specification.md'];
  if (specification) await quick.rememberSpecification(specification);
}

/** Going on past a refinement that did not finish is skipping it. */
async function adopt(job: Job, name: string, hash: string): Promise<void> {
  if (name !== EVIDENCE_FILE) return job.publish(name, hash);
  const { verdict, hash: restated } = await quick.restateEvidence(hash, false);
  const wasSkipped = verdict === 'untested' && job.options.tddEnabled;
  if (verdict !== 'failed' && !wasSkipped) job.publish(EVIDENCE_FILE, restated);
}

/** Goes on from the task's own run of an earlier release. Gives the question to ask again. */
async function resume(job: Job, resumption: Resumption): Promise<OpenQuestion | undefined> {
  const { step, text = '', answerId } = resumption.question ?? {};
  // A question from inside a phase comes up again when the phase is redone.
  const isBetweenPhases = step === 'approval' || step === 'paused';
  await takeOver(job, job.task.taskId, isBetweenPhases);
  const messages = await job.task.takeMessages();
  // A reply may also have come while this run was getting ready.
  const earlier = new Set([...resumption.read, ...resumption.unread]);
  const answer = messages.find(
    ({ messageId }) => isBetweenPhases && (messageId === answerId || !earlier.has(messageId)),
  );
  await job.messages.heedUnasked(messages.filter((message) => message !== answer));
  return isBetweenPhases ? { step, text, answer } : undefined;
}
