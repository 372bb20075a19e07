import type { Assignment, Brief } from '../domain/ports/author';
import type { ModelStep } from '../domain/ports/model';
import { mentions } from '../domain/repo/source-text';
import { EXTENSIONS } from '../domain/language';
import { mendCode, readCode, readProse, readTests, type TestTarget } from './reading';
import { talkIn } from './reading/candidates';
import { elisionIn, lostParts, namedPartsOf } from './reading/losses';
import { noteOf } from './reading/reply';

export interface ReadDraft {
  content: string;
  isInputs?: boolean;
  problem?: string;
  notice?: string;
}

export const CUT_OFF = 'the reply was cut off at the token limit';

/** Whole tests before the cut are still tests. */
function testsIn(reply: string, cutOff: boolean, target: TestTarget): ReadDraft {
  const content = readTests(reply, target);
  if (content !== undefined) return { content };
  return { content: reply, problem: cutOff ? CUT_OFF : 'the reply holds no test' };
}

export function inputsDraft(calls: string[]): ReadDraft {
  const problem = calls.length === 0 ? 'the reply holds no call with literal arguments' : undefined;
  return { content: calls.join('\n'), isInputs: true, problem };
}

/** Code before a cut may parse and still lack its end. */
function codeIn(reply: string, cutOff: boolean, target: TestTarget): ReadDraft {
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
  const fences = reply.match(/(?<=^[ \t]*)`{3,}/gm) ?? [];
  const open = fences.reduce(
    (mark, next) => (!mark ? next : next.startsWith(mark) ? '' : mark),
    '',
  );
  return fences.length === 0 || open !== '';
}

/** Why a module that is written anew cannot stand for the one before it. */
export async function lossIn(
  code: string,
  brief: Brief,
  assignment: Assignment,
): Promise<string | undefined> {
  const { language, earlierCode = '', request, guidance } = brief;
  if (!['green', 'repair', 'refactor'].includes(assignment.step)) return undefined;
  const elision = elisionIn(('code' in assignment && assignment.code) || earlierCode, code);
  if (elision) return `the reply leaves out part of the file ("${elision}"); give all of it`;
  if (!earlierCode) return undefined;
  const path = `implementation.${EXTENSIONS[language]}`;
  const [before, after] = [await namedPartsOf(path, earlierCode), await namedPartsOf(path, code)];
  // A module has no other form than the whole file, so what is private stays free to change.
  const isPublic = (name: string): boolean =>
    language === 'python'
      ? !name.startsWith('_')
      : (earlierCode.match(/^export (?:\{[^}]*|[\w$* ]+)/gm) ?? []).some((it) =>
          mentions(it, name),
        );
  const lost = lostParts(before, after, [request, ...guidance].join('\n\n'))
    .filter(({ name, fullName }) => !/^[_#]/.test(name) && isPublic(fullName.replace(/\..*/, '')))
    .map(({ fullName }) => fullName);
  return lost.length > 0
    ? `the file loses ${lost.join(', ')}; keep all that it declared`
    : undefined;
}

/** What a reply that was to hold a file says beside it, or in its place. */
export function noteIn(reply: string, { content, problem }: ReadDraft): string | undefined {
  if (problem === CUT_OFF) return undefined;
  return noteOf(talkIn(reply, content === reply && problem ? '' : content));
}

export function readDraft(
  step: ModelStep,
  reply: string,
  { cutOff, inCode }: { cutOff: boolean; inCode: boolean },
  target: TestTarget,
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
