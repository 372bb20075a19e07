import type { Verdict } from '../../../src/domain/sparc/evidence';
import { languageOfFile } from '../../../src/domain/sparc/language';
import type { Trial } from '../../../src/domain/sparc/trial';
import { quick } from '../../activities';
import type { Job } from '../../sparc/job';
import type { Author, Outcome } from '../../sparc/red-green-refactor';
import { Bench, report } from './bench';
import { dropChangedTests, recallEarlierTests } from './earlier-tests';
import { green, writeUntested } from './green';
import { red } from './red';
import { refactor } from './refactor';
import { forgetStrength, measureStrength, postponeStrength } from './strength';

/** Writes one module and its tests, drawing candidates until one passes. */
export class ModuleAuthor implements Author {
  private readonly bench: Bench;
  private passing?: Trial;

  constructor(private readonly job: Job) {
    this.bench = new Bench(job);
    forgetStrength(job);
  }

  async red(): Promise<void> {
    const { job, bench } = this;
    await red(job, bench, { generate: job.options.tddEnabled || job.kind === 'tests' });
    await (job.kind === 'tests' ? this.runOnGivenCode() : recallEarlierTests(job, bench));
  }

  async green(): Promise<void> {
    this.passing = await dropChangedTests(this.job, this.bench, await green(this.job, this.bench));
  }

  async refactor(): Promise<void> {
    this.passing &&= await refactor(this.job, this.bench, this.passing);
  }

  writeUntested(): Promise<void> {
    return writeUntested(this.job, this.bench);
  }

  async judge(): Promise<Outcome> {
    const { job, bench, passing } = this;
    if (!passing) return { verdict: 'tests-only' };
    const ruling = await bench.judge(passing);
    if (ruling.verdict === 'failed') return ruling;
    if (!postponeStrength(job, bench)) await measureStrength(job, bench);
    if (passing.typeProblems > 0) {
      job.notices.add(`The type checker reports ${passing.typeProblems} error(s) in the code.`);
    }
    return ruling;
  }

  async deliver(verdict: Verdict): Promise<void> {
    const { job, bench } = this;
    if (bench.best && !bench.code && job.options.deliverable === 'code') {
      bench.deliver(job.files.implementation, bench.best.codeHash);
    }
    // The frozen file stays whole, so a copy is what a plain test runner can pass.
    const { generated, disputedNames } = bench;
    if (generated && disputedNames.length > 0) {
      const hash = await quick.removeTests(job.brief.language, generated.hash, disputedNames);
      job.publish(job.files.undisputed, hash);
    }
    await bench.publishEvidence(verdict);
  }

  /** A tester's suite is also run on the code that it was written for, where there is any. */
  private async runOnGivenCode(): Promise<void> {
    const { job, bench } = this;
    const { attachments, brief, inherited } = job.prepared;
    const attached = attachments.find(({ name }) => languageOfFile(name) === brief.language);
    const codeHash = attached?.text.hash ?? job.codeIn(inherited);
    if (!codeHash) return;
    const trial = await bench.run('green', 1, codeHash);
    report(job, 'green', 'The tests on the given code', trial);
    if (trial.headline) job.notices.add(`On the given code, ${trial.headline}`);
  }
}
