import type { TextRef } from '../../src/domain/content';
import { quick } from '../activities';
import { ref, type Job } from '../sparc/job';
import type { ModuleProof } from './module/proof';
import { besideStrength } from './module/strength';

/** Splits the request into requirements, analyses them side by side, and merges the results. */
export async function specify(job: Job): Promise<void> {
  const name = 'specification.md';
  job.say('specification', 'Specification: splitting the request into requirements.');
  const { content: draft } = await job.draft({ step: 'specification' }, { streamTo: name });
  const { brief, model } = job.prepared;
  // A local model makes them in turn, and has little to add about one function.
  const analyses = model.takesPrefix && brief.size === 'small' ? [] : await analyse(job, draft);

  const hash = await quick.mergeRequirements(brief, draft, analyses);
  job.publish(name, hash);
  await quick.rememberSpecification(hash);
}

async function analyse(job: Job, draft: TextRef): Promise<{ label: string; text: TextRef }[]> {
  const groups = await quick.splitRequirements(job.prepared.brief, draft);
  const labels = groups.map(({ label }) => label).join(' and ');
  job.say('analysis', `Specification: analysing ${labels}.`);
  return job.each(groups, async ({ label, requirements }) => {
    const summary = `analysis of ${label}`;
    const { content } = await job.draft({ step: 'analysis', requirements }, { summary });
    return { label, text: content };
  });
}

const ANNOUNCEMENTS = {
  pseudocode: 'Pseudocode: outlining the algorithm.',
  architecture: 'Architecture: fixing the interface.',
  answer: 'Answering the question.',
  review: 'Reviewing the code.',
};

/** A step that is one model call and one Markdown artifact. */
export async function writeDocument(job: Job, step: keyof typeof ANNOUNCEMENTS): Promise<void> {
  const name = `${step}.md`;
  job.say(step, ANNOUNCEMENTS[step]);
  const { content } = await job.draft({ step }, { streamTo: name });
  job.publish(name, content.hash);
}

export async function complete(job: Job, proof?: ModuleProof): Promise<void> {
  const name = 'README.md';
  job.say('completion', 'Completion: writing the README.');
  const code = ref(job.codeIn(job.available));
  const { content } = await besideStrength(job, proof, () =>
    job.draft({ step: 'completion', code }, { streamTo: name }),
  );
  job.publish(name, await quick.composeReadme(content, job.available));
}
