import type { ModelStep } from '../domain/ports/model';
import { mendCode, readCode, readProse, readTests, type Target } from './reading';

export interface ReadDraft {
  content: string;
  problem?: string;
  notice?: string;
}

export const CUT_OFF = 'the reply was cut off at the token limit';

/** Whole tests before the cut are still tests. */
function testsIn(reply: string, cutOff: boolean, target: Target): ReadDraft {
  const content = readTests(reply, target);
  if (content !== undefined) return { content };
  return { content: reply, problem: cutOff ? CUT_OFF : 'the reply holds no test' };
}

/** Code before a cut may parse and still lack its end. */
function codeIn(reply: string, cutOff: boolean, target: Target): ReadDraft {
  const code = readCode(reply, target);
  const content = code === undefined ? reply : mendCode(code, target);
  if (cutOff) return { content, problem: CUT_OFF };
  if (code !== undefined) return { content };
  return { content, problem: `the reply does not define ${target.names.join(', ') || 'anything'}` };
}

export function proseIn(reply: string, cutOff: boolean, step: ModelStep): ReadDraft {
  const text = readProse(reply).trim();
  if (!cutOff) return { content: `${text}\n` };
  return {
    content: `${text}\n\n[The reply was cut off here.]\n`,
    notice: `The model's ${step} was cut off at the token limit.`,
  };
}

/** Whether a cut may have taken part of a file, and not just the prose after its fence. */
export function endsInCode(reply: string): boolean {
  const fences = reply.match(/^[ \t]*```/gm)?.length ?? 0;
  return fences === 0 || fences % 2 === 1;
}

export function readDraft(
  step: ModelStep,
  reply: string,
  { cutOff, inCode }: { cutOff: boolean; inCode: boolean },
  target: Target,
): ReadDraft {
  switch (step) {
    case 'red':
      return testsIn(reply, cutOff, target);
    case 'green':
    case 'repair':
    case 'refactor':
      return codeIn(reply, cutOff && inCode, target);
    default:
      return proseIn(reply, cutOff, step);
  }
}
