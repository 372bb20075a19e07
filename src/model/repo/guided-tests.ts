import type { Brief, CallCheck } from '../../domain/ports/author';
import type { TextEdits } from '../../domain/ports/repo';
import type { Scene } from '../../domain/ports/repo-author';
import type { Language } from '../../domain/language';
import { importsInFile } from '../../syntax/imports';
import { assertionsAfter, newChecksIn } from '../prompts/guided-tests';
import { dropUnfinishedTest, findExamples, loadReaders } from '../reading';
import { labelOf } from './excerpts';
import { focusOf, type Focus } from './focus';
import { FENCE, fencedPart, type RepoPrompt } from './prompt';
import { testStyleOf, type TestStyle } from './test-style';

const languageOf = ({ dialect }: Focus): Language =>
  dialect === 'python' ? 'python' : 'javascript';

/** Whether a test can call it by its name alone, and compare the result with a literal. */
function isPlainFunction({ dialect, name, span, text }: Focus): boolean {
  const isMethod =
    span !== undefined &&
    /^(?:\s|(?!(?:module\.)?exports\.)[\w$]+\.)/.test(text.slice(span.start, span.body));
  return name !== undefined && dialect !== undefined && dialect !== 'go' && !isMethod;
}

function examplesFor(focus: Focus, request: string): CallCheck[] {
  return isPlainFunction(focus) ? findExamples(languageOf(focus), request, [focus.name ?? '']) : [];
}

const asTests = (style: TestStyle, checks: CallCheck[]): TextEdits => ({
  [style.path]: style.head + checks.map((check) => style.write(check)).join(''),
});

export async function exampleTests(brief: Brief, scene: Scene): Promise<TextEdits | undefined> {
  const focus = await focusOf(scene, scene.repo, brief.request);
  const examples = focus ? examplesFor(focus, brief.request) : [];
  if (!focus || examples.length === 0) return undefined;
  return asTests(await testStyleOf(scene, focus), examples);
}

/** Only the first two are kept: each is one more chance of a wrong value, which no fix can meet. */
function assertionList(focus: Focus, style: TestStyle, examples: CallCheck[]): RepoPrompt {
  const language = languageOf(focus);
  return {
    text: `Write six different assertions that check ${focus.name}, one on each line. Use short, valid inputs. Do not write the function.`,
    prefix: assertionsAfter(language, focus.name ?? '', examples.slice(0, 2)),
    stop: [FENCE, '\n\n'],
    maxTokens: 170,
    temperature: 0.8,
    toChanges(reply) {
      const checks = newChecksIn(language, reply, examples).slice(0, 2);
      if (checks.length === 0) return 'the reply holds no new assertion';
      return asTests(style, [...examples, ...checks]);
    },
  };
}

async function wholeTests(focus: Focus, style: TestStyle): Promise<RepoPrompt> {
  const imports = (await importsInFile(style.path, style.head)).map(({ statement }) => statement);
  const shown = style.isNew ? style.head : `${[...new Set(imports)].join('\n')}\n`;
  return {
    text: `Write two short unit tests of what ${focus.name ?? 'the code'} should do, with one assertion each. Do not write the implementation.`,
    prefix: `${style.path}\n${FENCE}${labelOf(style.path)}\n${shown}${style.opening}`,
    stop: [FENCE],
    maxTokens: 220,
    temperature: 0.6,
    toChanges(reply) {
      const tests = `${fencedPart(reply).slice(shown.length).trimEnd()}\n`;
      if (style.tail) {
        const whole = /^[^]*\n {4}\}\n/.exec(tests)?.[0];
        return whole ? { [style.path]: style.head + whole + style.tail } : 'no test is finished';
      }
      const file = style.head + tests;
      const finished =
        focus.dialect === 'go'
          ? file.slice(0, file.lastIndexOf('\n}\n') + 3)
          : dropUnfinishedTest(languageOf(focus), file);
      return { [style.path]: finished };
    },
  };
}

/** The faulty code is not shown, since a small model would expect whatever that returns. */
export async function guidedRepoTests(
  brief: Brief,
  scene: Scene,
  focus: Focus,
  draw: number,
): Promise<RepoPrompt> {
  await loadReaders();
  const style = await testStyleOf(scene, focus);
  const examples = examplesFor(focus, brief.request);
  const prompt =
    isPlainFunction(focus) && draw % 3 !== 2
      ? assertionList(focus, style, examples)
      : await wholeTests(focus, style);
  const { span, text } = focus;
  const signature =
    span && examples.length === 0 ? `${text.slice(span.start, span.body)} …\n\n` : '';
  return { ...prompt, text: signature + prompt.text };
}
