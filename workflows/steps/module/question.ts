import type { Disagreement } from '../../../src/domain/judge/evidence';
import {
  asExample,
  questionInOneLine,
  questionWithLetters,
} from '../../../src/domain/sparc/agreement';
import { candidateFile, EVIDENCE_FILE } from '../../../src/domain/sparc/artifacts';
import { shellWord } from '../../../src/domain/shell-word';
import { quick } from '../../activities';
import type { Job } from '../../sparc/job';
import type { ModuleProof } from './proof';
import { refreezeExamples } from './red';

const STRAY_LETTER = /^\s*[a-z]\)?\s*$/i;

/** Has the caller settle what the candidates differ on. Gives whether that made a new example. */
export async function askCaller(
  job: Job,
  proof: ModuleProof,
  question: Disagreement,
): Promise<boolean> {
  if (job.options.onDisagreement !== 'ask') throw unanswered(job, proof, question);
  const text = `The candidates disagree. ${questionWithLetters(question)}\nReply with a letter, or with the right value.`;
  const reply = await job.ask(text, 'question');
  const example = await quick.readAnswer(job.brief.language, question, reply.textHash);
  if (!example && STRAY_LETTER.test(reply.text)) return askCaller(job, proof, question);
  // The example stands in the task's history, where a retry finds it.
  if (example) job.messages.guide(await quick.recordGuidance(example, reply.from));
  await job.messages.heed(example ? { ...reply, text: '' } : reply);
  return refreezeExamples(job, proof);
}

/** Delivers a program for each choice, so that a retry can go on from the one that is chosen. */
function unanswered(job: Job, proof: ModuleProof, { call, choices }: Disagreement): Error {
  const delivered = choices.map((choice) => {
    const [[first], [program]] = [choice.candidates, choice.programs];
    if (!first || !program) return choice;
    const file = candidateFile(job.brief.language, first);
    job.publish(file, program);
    return { ...choice, file };
  });
  proof.question = { call, choices: delivered };
  const answer = shellWord(asExample(call, choices[0]?.value ?? ''));
  return new Error(
    `the candidates disagree, and the request does not settle it. ${questionInOneLine(proof.question)}` +
      ` Retry with the right value as guidance, as in: sparc retry ${job.task.taskId} --guidance ${answer}`,
  );
}

/** After a retry that answers the last attempt's question: the programs that gave that answer. */
export function chosenPrograms(job: Job): Promise<string[]> {
  const evidenceHash = job.replaced[EVIDENCE_FILE];
  const { language, request, guidance } = job.brief;
  return evidenceHash && guidance.length > 0
    ? quick.findChosenPrograms({ language, request, guidance }, evidenceHash)
    : Promise.resolve([]);
}
