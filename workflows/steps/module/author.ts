import type { Verdict } from '../../../src/domain/judge/evidence';
import { languageOfFile } from '../../../src/domain/language';
import type { Trial } from '../../../src/domain/sparc/trial';
import { quick } from '../../activities';
import type { Job } from '../../sparc/job';
import type { Author, Outcome } from '../../sparc/red-green-refactor';
import { report, type ModuleProof } from './proof';
import { dropChangedTests, recallEarlierTests } from './earlier-tests';
import { green, writeUntested } from './green';
import { red } from './red';
import { refactor } from './refactor';
import { measureStrength } from './strength';

/** Writes one module and its tests, drawing candidates until one passes or several agree. */
export class ModuleAuthor implements Author {
  private passing?: Trial;

  constructor(
    private readonly job: Job,
    private readonly proof: ModuleProof,
  ) {}

  async red(): Promise<void> {
    const { job, proof } = this;
    await red(job, proof, { generate: job.options.tddEnabled || job.kind === 'tests' });
    await (job.kind === 'tests' ? this.runOnGivenCode() : recallEarlierTests(job, proof));
  }

  async green(): Promise<void> {
    this.passing = await dropChangedTests(this.job, this.proof, await green(this.job, this.proof));
  }

  async refactor(): Promise<void> {
    this.passing &&= await refactor(this.job, this.proof, this.passing);
  }

  writeUntested(): Promise<void> {
    return writeUntested(this.job, this.proof);
  }

  async judge(): Promise<Outcome> {
    const { job, proof, passing } = this;
    if (!passing) return { verdict: 'tests-only' };
    const ruling = await proof.judge(passing);
    if (ruling.verdict === 'failed') return ruling;
    await measureStrength(job, proof);
    if (passing.typeProblems > 0) {
      job.notices.add(`The type checker reports ${passing.typeProblems} error(s) in the code.`);
    }
    return ruling;
  }

  async deliver(verdict: Verdict): Promise<void> {
    const { job, proof } = this;
    if (proof.best && !proof.code && job.options.deliverable === 'code') {
      proof.deliver(job.files.implementation, proof.best.codeHash);
    }
    // The frozen file stays whole, so a copy is what a plain test runner can pass.
    const { generated, disputedNames } = proof;
    if (generated && disputedNames.length > 0) {
      const hash = await quick.removeTests(job.brief.language, generated.hash, disputedNames);
      job.publish(job.files.undisputed, hash);
    }
    await proof.publishEvidence(verdict);
  }

  /** A tester's suite is also run on the code that it was written for, where there is any. */
  private async runOnGivenCode(): Promise<void> {
    const { job, proof } = this;
    const { attachments, brief, inherited } = job.prepared;
    const attached = attachments.find(({ name }) => languageOfFile(name) === brief.language);
    const codeHash = attached?.text.hash ?? job.codeIn(inherited);
    if (!codeHash) return;
    const trial = await proof.run('green', 1, codeHash);
    report(job, 'green', 'The tests on the given code', trial);
    if (trial.headline) job.notices.add(`On the given code, ${trial.headline}`);
  }
}
