import type { Answerer, Question } from '../domain/ports/answerer';
import type { ModuleWriter, SourceReader } from '../domain/ports/author';
import type { Model, ModelProfile } from '../domain/ports/model';
import { exchangeOf } from '../domain/task-transcript';
import { endsInCode, inputsDraft, lossIn, noteIn, readDraft } from './drafts';
import {
  backgroundOf,
  CHARACTERS_PER_TOKEN,
  earlierTurns,
  paragraphs,
  SYSTEM,
} from './prompts/background';
import { guidedPrompt } from './prompts/guided-prompts';
import { openPrompt } from './prompts/open-prompts';
import { examplesIn, subjectOf } from './prompts/subject';
import { describeTests, examplesAsTests, loadReaders, readProse, removeTests } from './reading';
import { readValue } from './reading/literals';

const SHORTEST_REPLY_TOKENS = 256;
const ANSWER_TOKENS = { local: 300, hosted: 4000 };

export const reader: SourceReader = {
  outlineTests: describeTests,
  removeTests,
  examples: examplesIn,
  examplesAsTests,
  asLiteral(language, printed) {
    const value = readValue(printed, 0, { language });
    return value?.end === printed.length ? value.canonical : undefined;
  },
};

/** Providers refuse a call whose prompt and reply together could pass the context. */
export function replyRoom(wanted: number, prompt: string, { contextTokens }: ModelProfile): number {
  const left = contextTokens - Math.ceil((SYSTEM.length + prompt.length) / CHARACTERS_PER_TOKEN);
  return Math.min(wanted, Math.max(SHORTEST_REPLY_TOKENS, left));
}

function questionPrompt(
  { text, viewpoint, conventions, earlierAnswers }: Question,
  { contextTokens }: ModelProfile,
): string {
  return paragraphs(
    conventions.length > 0 && `Project conventions:\n${conventions.join('\n')}`,
    viewpoint && `Answer from the viewpoint of a project's ${viewpoint} phase.`,
    ...earlierTurns({ earlierAnswers }, contextTokens),
    text,
  );
}

/** Turns each step into a prompt that suits the model, and its reply into a document or a file. */
export function createAuthor(model: Model): ModuleWriter & Answerer {
  // A download that others wait for goes on; only this caller stops waiting.
  const profile = (signal?: AbortSignal): Promise<ModelProfile> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => reject(signal?.reason as Error);
      signal?.addEventListener('abort', abort, { once: true });
      void model
        .prepare()
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener('abort', abort));
    });

  return {
    profile,
    reader,

    async write(taskId, brief, assignment, call) {
      const about = await profile(call.signal);
      await loadReaders();
      const subject = subjectOf(brief, assignment);
      const background = backgroundOf(brief, about.contextTokens);
      const compose = about.takesPrefix ? guidedPrompt : openPrompt;
      const prompt = compose(brief, assignment, subject, background);
      const { text, prefix = '', stop, temperature } = prompt;
      if (prefix) call.onText?.(prefix);
      const said = { step: assignment.step, system: SYSTEM, prompt: text, prefix: prompt.prefix };
      const reply = await model.generate(
        {
          taskId,
          ...said,
          stop,
          temperature,
          maxTokens: replyRoom(prompt.maxTokens, text, about),
          seed: about.takesPrefix && 'draw' in assignment ? assignment.draw : undefined,
        },
        call,
      );
      const whole = prompt.finish?.(prefix + reply.text) ?? prefix + reply.text;
      const target = { language: brief.language, names: subject.names };
      const cut = { cutOff: reply.cutOff, inCode: endsInCode(prefix + reply.text) };
      const { notice, ...draft } = prompt.toInputs
        ? inputsDraft(prompt.toInputs(whole))
        : readDraft(assignment.step, whole, cut, target);
      const problem = draft.problem ?? (await lossIn(draft.content, brief, assignment));
      const isFile = 'draw' in assignment || assignment.step === 'refactor';
      // A reply that is started and stopped for its model has no room for talk.
      const note = isFile && !about.takesPrefix ? noteIn(whole, draft) : undefined;
      if (reply.cutOff && assignment.step === 'red' && !about.takesPrefix && !problem) {
        background.notices.push("The model's tests were cut off; only the whole ones are kept.");
      }
      return {
        ...draft,
        ...(problem && { problem }),
        ...(note && { note }),
        notices: [...background.notices, ...(notice ? [notice] : [])],
        inputTokens: reply.inputTokens,
        outputTokens: reply.outputTokens,
        costUsd: reply.costUsd,
        exchange: exchangeOf(said, reply),
      };
    },

    async answer(question, signal) {
      const about = await profile(signal);
      const prompt = questionPrompt(question, about);
      const wanted = about.takesPrefix ? ANSWER_TOKENS.local : ANSWER_TOKENS.hosted;
      const maxTokens = replyRoom(wanted, prompt, about);
      const { text, cutOff } = await model.generate(
        { taskId: question.id, step: 'answer', system: SYSTEM, prompt, maxTokens, temperature: 0 },
        { signal },
      );
      return paragraphs(readProse(text).trim(), cutOff && '[The reply was cut off here.]');
    },
  };
}
