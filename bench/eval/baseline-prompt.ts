import type { Brief } from '../../src/domain/ports/author';
import type { ModelProfile, ModelRequest } from '../../src/domain/ports/model';
import { LANGUAGE_NAMES } from '../../src/domain/sparc/language';
import { sizeOf } from '../../src/domain/sparc/requirements';
import {
  CHARACTERS_PER_TOKEN,
  fence,
  paragraphs,
  SYSTEM,
} from '../../src/model/prompts/background';
import { subjectOf } from '../../src/model/prompts/subject';
import type { EvalTask } from './task';

export interface Failure {
  code: string;
  fault: string;
}

export type BaselinePrompt = Omit<ModelRequest, 'taskId' | 'step'> & { names: string[] };

const SAMPLING_TEMPERATURE = 0.8;
const LOCAL_TOKENS = { small: 450, large: 1500 };
const HOSTED_TOKENS = { small: 8000, large: 16_000 };
const STOPS = ['```', '\n// Example', '\n// Test', '\nconsole.log', '\n# Example', '\n# Test'];

/** Where the data gives no declaration, the baseline gets the one that the product would write. */
function openingOf({ language, request, declaration }: EvalTask): [names: string[], text: string] {
  if (declaration) return [[declaration.name], declaration.text];
  const brief: Brief = {
    language,
    request,
    size: sizeOf(request),
    earlierRequests: [],
    attachments: [],
    callerTests: [],
    conventions: [],
    guidance: [],
  };
  const { names, single } = subjectOf(brief, { step: 'architecture' });
  const keyword = language === 'python' ? 'def' : 'export function';
  return [names, single?.name ? `${keyword} ${single.name}(` : ''];
}

/**
 * A small model gets its reply started, and fresh draws, since it hardly repairs. A hosted model is
 * shown its last program and how that failed.
 */
export function baselinePrompt(
  task: EvalTask,
  model: ModelProfile,
  draw: number,
  failure?: Failure,
): BaselinePrompt {
  const { language, request } = task;
  const [names, opening] = openingOf(task);
  const size = sizeOf(request);
  const common = { names, system: SYSTEM, temperature: draw === 0 ? 0 : SAMPLING_TEMPERATURE };
  if (model.takesPrefix) {
    return {
      ...common,
      prompt: paragraphs(request, 'Write the code.'),
      prefix: `\`\`\`${language}\n${opening}`,
      stop: [...STOPS, '\nprint('],
      maxTokens: LOCAL_TOKENS[size],
      seed: draw,
    };
  }
  const prompt = paragraphs(
    request,
    failure && `This attempt fails:\n${fence(failure.code, language)}\n${failure.fault}`,
    `Reply with the whole ${LANGUAGE_NAMES[language]} file in one code fence. Use only the standard library. No tests and no usage examples.`,
  );
  const room = model.contextTokens - Math.ceil((SYSTEM + prompt).length / CHARACTERS_PER_TOKEN);
  return { ...common, prompt, maxTokens: Math.min(HOSTED_TOKENS[size], Math.max(256, room)) };
}
