import type { Brief, CallCheck } from '../../domain/ports/author';
import type { Language } from '../../domain/language';
import { describeTests, examplesAsTests } from '../reading';
import { asyncFunctions } from '../reading/requested-functions';
import { fence } from './background';
import { callsIn, inputsFrom } from './inputs';
import { testHeader } from './instructions';
import type { Guided } from './prompt';
import type { PlannedCode } from './subject';

const FENCE = '```';
const MOST_EXAMPLES_SHOWN = 6;
/** The list's length for each number of examples, which leaves room for six new lines. */
const LIST_LENGTHS = ['eight', 'eight', 'eight', 'nine', 'ten', 'eleven', 'twelve'];

/** The start of a list of bare assertions: a format to copy, and no test name in which to guess. */
export function assertionsAfter(language: Language, name: string, examples: CallCheck[]): string {
  const [start, middle, end] =
    language === 'python' ? ['assert ', ' == ', ''] : ['assert.deepStrictEqual(', ', ', ');'];
  const given = examples.map(({ call, expected }) => `${start}${call}${middle}${expected}${end}\n`);
  return `${FENCE}${language}\n${given.join('')}${start}${name}(`;
}

/** The whole assertions of such a list that are about other calls than the examples. */
export function newChecksIn(language: Language, list: string, examples: CallCheck[]): CallCheck[] {
  const asTest = (line: string): string =>
    language === 'python' ? `def test_it():\n    ${line}\n` : `test('it', () => {\n${line}\n});`;
  const seen = new Set(examples.map(({ call }) => call));
  return (list.match(/^assert.*/gm) ?? [])
    .flatMap((line) => describeTests(language, asTest(line))[0]?.checks[0] ?? [])
    .filter(({ call }) => !seen.has(call) && seen.add(call));
}

/**
 * Where code follows, only the calls are kept. Asked for calls alone, a small model lists fewer new
 * ones and more invalid ones. It would spend its lines on copying any example that is left out.
 */
function assertionList(
  language: Language,
  name: string,
  examples: CallCheck[],
  inputsWillDo = false,
): Guided {
  const shown = examples.slice(0, MOST_EXAMPLES_SHOWN);
  const toInputs = (reply: string): string[] =>
    inputsFrom(language, name, callsIn(language, name, reply), examples);
  const finish = (reply: string): string => {
    const checks = newChecksIn(language, reply, examples);
    return checks.length > 0 ? fence(examplesAsTests(language, checks)) : '';
  };
  return {
    text: `Write ${LIST_LENGTHS[shown.length]} different assertions that check this function, one on each line. Use very short, valid inputs. Do not write the function.`,
    prefix: assertionsAfter(language, name, shown),
    stop: [FENCE, '\n\n'],
    maxTokens: 180,
    // A greedy list repeats one input.
    temperature: 0.7,
    bare: true,
    ...(inputsWillDo ? { toInputs } : { finish }),
  };
}

export function guidedTests(
  { language, size, request }: Brief,
  { draw, rejected, inputsWillDo }: { draw: number; rejected?: string; inputsWillDo?: boolean },
  { single, names, examples }: PlannedCode,
): Guided {
  const name = single?.name;
  // Every second retry takes whole tests, for functions whose arguments are more than literals.
  if (name && !asyncFunctions(request).has(name) && (!rejected || draw % 2 === 0)) {
    return assertionList(language, name, examples, inputsWillDo);
  }
  const opening = language === 'python' ? 'def test_' : "test('";
  return {
    text: `Write ${size === 'small' ? 'four' : 'six'} short unit tests, with one assertion each. Use short, simple, valid inputs. Do not write the implementation.`,
    prefix: `${FENCE}${language}\n${names.length > 0 ? `${testHeader(language, names)}\n${opening}` : ''}`,
    stop: [FENCE],
    maxTokens: size === 'small' ? 350 : 700,
    finish: (reply) => `${reply.trimEnd()}\n${FENCE}\n`,
  };
}
