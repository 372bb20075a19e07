import { AGENT_BUDGET, type SparcTaskOptions } from '../src/domain/sparc/options';
import type { Phase } from '../src/domain/sparc/phases';
import { mainQueue } from './activities';
import { AgentEngine } from './agent';
import { checkForReview } from './check/review';
import { Conclusion, failTask } from './sparc/conclusion';
import type { Job } from './sparc/job';
import { continueInNewRun, HistoryIsLong, ofThisRevision } from './sparc/new-runs';
import { openJob } from './sparc/opening';
import { PhaseLoop } from './sparc/phase-loop';
import { RepoJob } from './sparc/repo-job';
import { RepoProof } from './sparc/repo-proof';
import { StandingArtifacts } from './sparc/standing-artifacts';
import { Steering } from './sparc/steering';
import { ModuleSteps, repoSteps } from './steps';
import { ModuleProof } from './steps/module/proof';
import { defineSkill } from './task';

/** A coding task: specification, pseudocode, architecture, refinement and completion. */
const runSparc = defineSkill<SparcTaskOptions>(async (task) => {
  const steering = new Steering();
  const { job, question } = await openJob(task).catch((error: unknown) => failTask(task, error));
  const engines = new Engines(job);
  const artifacts = new StandingArtifacts(job);
  const phases = new PhaseLoop(job, steering, artifacts, engines.work);
  const conclusion = new Conclusion(job, artifacts, engines.publishBlankEvidence);
  try {
    if (task.resume && !question) await artifacts.clearForPhase();
    await phases.run(question);
    for (;;) {
      const summary = await conclusion.sumUp();
      await engines.agent?.close();
      const lateMessages = await task.completeOrTakeMessages(summary);
      if (lateMessages.length === 0) return summary;
      task.note({ labels: { verdict: null } });
      await phases.reopen(lateMessages);
    }
  } catch (error) {
    const { agent } = engines;
    if (agent && error instanceof HistoryIsLong)
      return continueInNewRun(job, agent.progress(error));
    await conclusion.markEvidenceFailed();
    await agent?.close(error);
    return conclusion.fail(error);
  }
});

export const sparcTask = ofThisRevision(runSparc);

/** Hands each phase to the engine that suits the task and its model: `agent`, or `steps`. */
class Engines {
  agent?: AgentEngine;
  private moduleSteps?: ModuleSteps;

  constructor(private readonly job: Job) {}

  readonly work = async (phase: Phase): Promise<void> => {
    const { job } = this;
    if (!(job instanceof RepoJob)) return (this.moduleSteps ??= new ModuleSteps(job)).work(phase);
    // No model is called, even to ask whether it calls tools, until the base is known to be fit.
    await job.runBase();
    await checkForReview(job);
    job.engine ??= await this.choose(job);
    if (job.engine === 'steps') return repoSteps(job, phase);
    job.meter.useDefaults(AGENT_BUDGET);
    this.agent ??= await AgentEngine.open(job);
    await this.agent.work(phase);
  };

  readonly publishBlankEvidence = (verdict: 'untested' | 'failed'): Promise<void> => {
    const { job } = this;
    if (job instanceof RepoJob) return new RepoProof(job).publish(verdict);
    return new ModuleProof(job).publishEvidence(verdict);
  };

  private async choose(job: RepoJob): Promise<'agent' | 'steps'> {
    const { engine = 'auto' } = job.options;
    if (engine === 'steps' || (engine === 'auto' && job.prepared.model.callsTools === false))
      return 'steps';
    return job.run(mainQueue('choose the engine').chooseEngine, engine, job.runsTests);
  }
}
