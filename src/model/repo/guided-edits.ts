import type { TextEdits } from '../../domain/ports/repo';
import type { EditAssignment, Scene } from '../../domain/ports/repo-author';
import type { SourceDialect } from '../../domain/repo/paths';
import { clip, mentions } from '../../domain/repo/source-text';
import { declarationsOf } from '../../domain/repo/symbols';
import { bareCodeOf } from '../../syntax/bare-code';
import { fence, paragraphs, ticksFor } from '../prompts/background';
import { excerptsOf, labelOf, shownFile } from './excerpts';
import { functionAt, type Focus } from './focus';
import { FENCE, fencedPart, type RepoPrompt } from './prompt';

const MOST_SHOWN_CHARACTERS = 2400;
const FAILURE_CHARACTERS = 320;
const AFTER_THE_CODE = ['module.exports', 'export {', 'console.log', 'print(', 'if __name__'];
const USAGE_COMMENTS = ['// Example', '// Test', '# Example', '# Test'];

/**
 * Shown faulty code, a small model mostly copies it. So `anew` hides the function's body, and
 * `planned` does too but shows the documents. `file` is for a fault outside the function.
 */
const WAYS = ['mend', 'anew', 'anew', 'mend', 'planned', 'anew', 'file', 'anew'] as const;

const tokensFor = (code: string): number => Math.max(320, Math.ceil(code.length * 0.6));

function openingOf({ dialect, name, text }: Focus): string {
  if (dialect !== 'script') return `${dialect === 'go' ? 'func' : 'def'} ${name}(`;
  return `${/^export /m.test(text) ? 'export ' : ''}function ${name}(`;
}

/** The reply's first function, and the helpers after it that it calls and the file lacks. */
async function functionsIn(
  code: string,
  focus: Focus,
  dialect: SourceDialect,
): Promise<string | undefined> {
  const bareCode = await bareCodeOf(focus.path, code);
  const first = functionAt(dialect, bareCode, 0);
  if (!first) return undefined;
  const own = code.slice(0, first.end);
  const present = new Set(declarationsOf(focus.path, focus.text).map(({ name }) => name));
  const helpers = declarationsOf(focus.path, code)
    .filter(({ name, start }) => start > first.end && !present.has(name) && mentions(own, name))
    .flatMap(({ start }) => functionAt(dialect, bareCode, start) ?? [])
    .map(({ start, end }) => code.slice(start, end));
  return [own, ...helpers].join('\n\n');
}

async function withFunction(
  focus: Focus,
  dialect: SourceDialect,
  reply: string,
): Promise<TextEdits | string> {
  const { path, text, span, name } = focus;
  const code = await functionsIn(fencedPart(reply), focus, dialect);
  if (code === undefined) return 'the function is not finished';
  if (span) return { [path]: text.slice(0, span.start) + code + text.slice(span.end) };
  const isExported = dialect !== 'script' || code.startsWith('export ');
  const exported = isExported ? '' : `\nmodule.exports.${name} = ${name};\n`;
  return { [path]: `${text.trimEnd()}\n\n${dialect === 'python' ? '\n' : ''}${code}\n${exported}` };
}

/** Has a small model write one function, or failing that one file or one replacement. */
export function guidedEdit(
  { job, survey }: Scene,
  focus: Focus,
  { step, draw, failures }: EditAssignment,
  documents: string,
): RepoPrompt {
  const { path, text, dialect, name, span } = focus;
  const way = step === 'green' ? WAYS[draw % WAYS.length] : 'mend';
  const opening = `${path}\n${FENCE}${labelOf(path)}\n`;
  const failing = failures && clip(failures, FAILURE_CHARACTERS);
  const ask = (what: string): string =>
    job === 'refactor'
      ? `Refactor ${what} as asked.`
      : `This is wrong. Write ${what} with the bug fixed.`;
  const source = span && text.slice(span.start, span.end);
  const isShort = text.length <= MOST_SHOWN_CHARACTERS;
  const others = declarationsOf(path, text).filter((it) => it.isFunction && it.name !== name);
  const wantsFile = way === 'file' && isShort && others.length > 0;

  if (dialect && name && !wantsFile && (source?.length ?? 0) <= MOST_SHOWN_CHARACTERS) {
    const hidesBody = !source || (focus.isNamed && (way === 'anew' || way === 'planned'));
    const usable = others.filter((it) => mentions(source ?? '', it.name)).map((it) => it.name);
    const writing = `Write the function ${name}${usable.length > 0 ? `. It may call ${usable.join(', ')}` : ''}.`;
    return {
      text: hidesBody
        ? paragraphs(way === 'planned' && documents, writing)
        : paragraphs(fence(source, labelOf(path)), failing, ask(name)),
      prefix: opening + (span ? text.slice(span.start, span.body) : openingOf(focus)),
      stop: [FENCE, ...[...AFTER_THE_CODE, ...USAGE_COMMENTS].map((line) => `\n${line}`)],
      maxTokens: tokensFor(source ?? ''),
      // The first draw of each of the two ways is the model's best guess.
      temperature: draw === 0 || (draw === 1 && hidesBody) ? 0 : 0.8,
      toChanges: (reply) => withFunction(focus, dialect, reply),
    };
  }

  const ticks = ticksFor(text);
  const fileOpening = `${path}\n${ticks}${labelOf(path)}\n`;
  const settings = { stop: [ticks], temperature: draw === 0 ? 0 : 0.8 };
  if (isShort) {
    return {
      ...settings,
      text: paragraphs(shownFile(path, text), failing, ask('the whole file')),
      prefix: fileOpening,
      finish: (reply) => `${reply.trimEnd()}\n${ticks}\n`,
      maxTokens: tokensFor(text),
      seenWhole: new Set([path]),
    };
  }
  const excerpts = excerptsOf(path, text, MOST_SHOWN_CHARACTERS, survey.terms);
  const format = 'Copy the few lines to change, then write "=======", then the new lines.';
  return {
    ...settings,
    text: paragraphs(excerpts, failing, format),
    prefix: `${fileOpening}<<<<<<< SEARCH\n`,
    stop: [ticks, '>>>>>>>'],
    maxTokens: 400,
    finish: (reply) => `${reply.trimEnd()}\n>>>>>>> REPLACE\n${ticks}\n`,
  };
}
