import type { Assignment, Brief } from '../../src/domain/ports/author';
import type { ModelProfile, ModelRequest } from '../../src/domain/ports/model';
import { LANGUAGE_NAMES } from '../../src/domain/language';
import { sizeOf } from '../../src/domain/sparc/requirements';
import {
  backgroundOf,
  CHARACTERS_PER_TOKEN,
  fence,
  paragraphs,
  SYSTEM,
} from '../../src/model/prompts/background';
import { guidedPrompt } from '../../src/model/prompts/guided-prompts';
import { temperatureFor } from '../../src/model/prompts/prompt';
import { subjectOf } from '../../src/model/prompts/subject';
import type { EvalTask } from './task';

export interface Failure {
  code: string;
  fault: string;
}

export type BaselinePrompt = Omit<ModelRequest, 'taskId' | 'step'> & { names: string[] };

const HOSTED_TOKENS = { small: 8000, large: 16_000 };

/**
 * A small model hardly repairs, so it draws afresh, with the prompts and seeds of the product's
 * candidates that see no documents. A hosted model is shown its last program and how that failed.
 */
export function baselinePrompt(
  { language, request, functionName }: EvalTask,
  model: ModelProfile,
  draw: number,
  failure?: Failure,
): BaselinePrompt {
  const size = sizeOf(request);
  const brief: Brief = {
    language,
    request,
    size,
    earlierRequests: [],
    attachments: [],
    callerTests: [],
    conventions: [],
    guidance: [],
  };
  const assignment: Assignment = { step: 'green', draw: draw + 1, tests: [] };
  const subject = subjectOf(brief, assignment);
  const common = {
    names: functionName ? [functionName] : subject.names,
    system: SYSTEM,
    temperature: temperatureFor(draw),
  };
  if (model.takesPrefix) {
    const background = backgroundOf(brief, model.contextTokens);
    const { text, prefix, stop, maxTokens } = guidedPrompt(brief, assignment, subject, background);
    return { ...common, prompt: text, prefix, stop, maxTokens, seed: assignment.draw };
  }
  const prompt = paragraphs(
    request,
    failure && `This attempt fails:\n${fence(failure.code, language)}\n${failure.fault}`,
    `Reply with the whole ${LANGUAGE_NAMES[language]} file in one code fence. Use only the standard library. No tests and no usage examples.`,
  );
  const room = model.contextTokens - Math.ceil((SYSTEM + prompt).length / CHARACTERS_PER_TOKEN);
  return { ...common, prompt, maxTokens: Math.min(HOSTED_TOKENS[size], Math.max(256, room)) };
}
