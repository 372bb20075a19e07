import type { RedResult, SuiteSource } from '../../../activities/judge/module/freezing';
import type { TrialRequest } from '../../../activities/judge/module/trials';
import type { Ruling } from '../../../src/domain/judge/ruling';
import { EVIDENCE_FILE } from '../../../src/domain/sparc/artifacts';
import type {
  Disagreement,
  Dispute,
  Evidence,
  Strength,
  Verdict,
} from '../../../src/domain/judge/evidence';
import type { TextRef } from '../../../src/domain/content';
import { isBetter, type FrozenSuite, type Trial } from '../../../src/domain/sparc/trial';
import { quick, sandboxQueue } from '../../activities';
import type { Job } from '../../sparc/job';

/** What one refinement of a module has shown: the frozen suites, every run, and the best code so far. */
export class ModuleProof {
  /** Strongest first. */
  readonly suites: FrozenSuite[] = [];
  /** The tests of the context's earlier code, as they were. */
  readonly earlier: FrozenSuite[] = [];
  readonly disputed: Dispute[] = [];
  /** The calls on which candidates are compared, where the model gave those in place of tests. */
  inputsHash?: string;
  /** How many candidates there have been. */
  drawn = 0;
  /** What the task has failed on, for want of a caller to ask. */
  question?: Disagreement;
  best?: Trial;
  code?: Evidence['code'];
  strength?: Strength;
  /** Strength is left for completion to measure. */
  owesStrength = false;
  ruling?: Ruling;
  private readonly runsHashes: (string | undefined)[] = [];

  constructor(private readonly job: Job) {}

  get generated(): FrozenSuite | undefined {
    return this.suites.find(({ kind }) => kind === 'generated-tests');
  }

  get tests(): TextRef[] {
    return this.suites.map(({ hash }) => ({ hash }));
  }

  get disputedNames(): string[] {
    return this.disputed.map(({ test }) => test);
  }

  /** Whether the caller has given a value that the stubs do not meet. */
  get hasCallerValues(): boolean {
    return this.suites.some(
      ({ kind, isRed }) => isRed && (kind === 'examples' || kind === 'caller-tests'),
    );
  }

  /** No test then guards the value on which the candidates agreed, so the code must not change. */
  get overrulesTest(): boolean {
    return this.disputed.some(({ witnesses }) => witnesses);
  }

  async runOnStubs(source: SuiteSource): Promise<RedResult> {
    const { language, request, callerTests, guidance } = this.job.brief;
    const { runRed } = sandboxQueue(`red, ${source.file} on stubs`);
    // The place is taken first, so that the record's order does not depend on which run ends first.
    const place = this.runsHashes.push(undefined) - 1;
    const result = await this.job.run(runRed, { language, request, callerTests, guidance }, source);
    this.runsHashes[place] = result.runsHash;
    return result;
  }

  async run(step: TrialRequest['step'], candidate: number, codeHash: string): Promise<Trial> {
    const trial = await this.job.run(
      sandboxQueue(`tests after ${step}, candidate ${candidate}`).runTests,
      {
        language: this.job.prepared.brief.language,
        step,
        candidate,
        codeHash,
        suites: this.suites,
        disputed: this.disputedNames,
        inputs: this.inputsHash
          ? { hash: this.inputsHash, request: this.job.brief.request }
          : undefined,
      },
    );
    this.runsHashes.push(trial.runsHash);
    return trial;
  }

  async judge({ codeHash, casesHash }: Trial): Promise<Ruling> {
    const { job, suites, earlier } = this;
    return (this.ruling = await job.run(sandboxQueue('judge').judgeModule, {
      language: job.prepared.brief.language,
      trial: { codeHash, casesHash },
      suites,
      earlier,
      disputed: this.disputedNames,
      existingTests: job.testPolicy,
    }));
  }

  keepIfBest(trial: Trial): void {
    if (!this.best || isBetter(trial, this.best)) this.best = trial;
  }

  deliver(file: string, sha256: string): void {
    this.job.publish(file, sha256);
    this.code = { file, sha256 };
  }

  async publishEvidence(verdict: Verdict): Promise<void> {
    const { job } = this;
    const { hash } = await quick.writeEvidence({
      language: job.prepared.brief.language,
      model: job.prepared.model.name,
      verdict,
      judgementHash: this.ruling?.hash,
      ...job.authorship,
      suites: this.suites,
      code: this.code,
      trial: this.best,
      runsHashes: this.runsHashes.filter((hash) => hash !== undefined),
      disputed: this.disputed,
      question: this.question,
      notices: [...job.notices],
      strength: this.strength,
    });
    job.publish(EVIDENCE_FILE, hash);
  }
}

/** Tells the caller how a run went. */
export function report(job: Job, step: string, lead: string, trial: Trial, end = ''): void {
  const { passed, failed } = trial;
  if (trial.results.length === 0) return job.say(step, `${lead} ran on the inputs.`);
  const text = `${lead}: ${passed} passed, ${failed} failed${end}.`;
  job.say(step, text, { tests: { passed, failed } });
}
