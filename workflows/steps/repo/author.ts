import type { Verdict } from '../../../src/domain/judge/evidence';
import { mainQueue } from '../../activities';
import type { Author, Outcome } from '../../sparc/red-green-refactor';
import type { RepoJob } from '../../sparc/repo-job';
import { RepoProof } from '../../sparc/repo-proof';
import { Candidates, writeUntested } from './candidates';

const TEST_DRAWS = 4;

/** Asks the model for edits in prose, one reply at a time. */
export class RepoAuthor implements Author {
  private readonly proof: RepoProof;

  constructor(private readonly job: RepoJob) {
    this.proof = new RepoProof(job);
  }

  async red(): Promise<void> {
    const { job, proof } = this;
    const sent = await proof.redOfCallerTests();
    if (sent?.problem) throw new Error(`your tests cannot be used: ${sent.problem}.`);
    if (sent) return;
    if (job.kind === 'fix' && job.prepared.model.takesPrefix) {
      // The request's own values are better than a small model's.
      const examples = await job.run(
        mainQueue('tests of the examples').draftExampleTests,
        job.scene,
        job.brief,
      );
      if (examples && !(await proof.red(examples, 'examples'))) return;
    }
    await this.drawTests();
  }

  green(): Promise<void> {
    return new Candidates(this.job, this.proof).drawUntilGreen();
  }

  /** A model that cannot look around is not asked to tidy, so that the patch stays small. */
  refactor(): Promise<void> {
    return Promise.resolve();
  }

  writeUntested(): Promise<void> {
    return writeUntested(this.job, this.proof);
  }

  judge(): Promise<Outcome> {
    return Promise.resolve(
      this.proof.best ?? { verdict: 'failed', headline: 'nothing was judged' },
    );
  }

  deliver(verdict: Verdict): Promise<void> {
    return this.proof.publish(verdict);
  }

  private async drawTests(): Promise<void> {
    const { job } = this;
    const problems = new Map<string, string | undefined>();
    let rejected: string | undefined;
    for (let draw = 0; draw < TEST_DRAWS; draw++) {
      const again = rejected ? ` again, because ${rejected}` : '';
      job.say('red', `TDD Red Phase: writing the tests${again}.`);
      const { content, problem } = await job.write(
        { step: 'red', draw: draw + job.variation, rejected },
        { summary: `red, draw ${draw + 1}` },
      );
      rejected = problem ?? problems.get(content.hash) ?? (await this.tryTests(content.hash));
      if (!rejected) return;
      if (!problem) problems.set(content.hash, rejected);
    }
    const hint = job.base?.failed
      ? ' For a test that fails already, send the job "make-pass".'
      : '';
    throw new Error(
      `the model wrote no usable tests in ${TEST_DRAWS} tries; in the last, ${rejected}.${hint}`,
    );
  }

  /** Tests that are the whole patch must get past the whole judge. */
  private async tryTests(editsHash: string): Promise<string | undefined> {
    const { job, proof } = this;
    const changeHash = await job.run(mainQueue('read the tests').storeEdits, job.judged, editsHash);
    const problem = await proof.red(changeHash, 'generated-tests');
    if (problem || job.kind !== 'tests' || !proof.tests) return problem;
    proof.best = await proof.judge(
      proof.tests.changeHash,
      { step: 'red' },
      'the suite with the new tests',
    );
    return proof.best.headline;
  }
}
