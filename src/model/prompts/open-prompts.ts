import type { Assignment, Brief } from '../../domain/ports/author';
import { paragraphs, type Background } from './background';
import { instructionFor } from './instructions';
import { temperatureFor, type Prompt } from './prompt';
import type { PlannedCode } from './subject';

// Room for a model that reasons before it answers. The instructions keep the answer itself short.
const MAX_TOKENS = { small: 8000, large: 16_000 };

/** For a model that takes no prefix: the instruction shows what the reply should look like. */
export function openPrompt(
  brief: Brief,
  assignment: Assignment,
  subject: PlannedCode,
  background: Background,
): Prompt {
  return {
    text: paragraphs(
      background.request,
      background.documents,
      instructionFor(brief, assignment, subject),
    ),
    maxTokens: MAX_TOKENS[brief.size],
    temperature: temperatureFor('draw' in assignment ? assignment.draw : 0),
  };
}
