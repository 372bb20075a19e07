import type { Brief, Check } from '../../domain/ports/author';
import type { Language } from '../../domain/sparc/language';
import { describeTests, examplesAsTests } from '../reading';
import { fence } from './background';
import type { Guided } from './guided-prompts';
import { testHeader } from './instructions';
import type { Subject } from './subject';

const FENCE = '```';
const ASSERTIONS = 4;

function assertion(language: Language, { call, expected }: Check): string {
  return language === 'python'
    ? `assert ${call} == ${expected}`
    : `assert.deepStrictEqual(${call}, ${expected});`;
}

/** The checks in lines that each hold one assertion, without repeats and without the examples. */
function newChecks(language: Language, reply: string, examples: Check[]): Check[] {
  const seen = new Set(examples.map(({ call }) => call));
  return reply
    .split('\n')
    .filter((line) => line.startsWith('assert'))
    .map((line) =>
      language === 'python' ? `def test_it():\n    ${line}\n` : `test('it', () => {\n${line}\n});`,
    )
    .flatMap((test) => describeTests(language, test)[0]?.checks ?? [])
    .filter(({ call }) => !seen.has(call) && seen.add(call))
    .slice(0, ASSERTIONS);
}

/**
 * A small model's expected values are best when it continues a list of bare assertions that starts
 * with the request's example: it has no test name in which to guess first, and a format to copy.
 */
function assertionList(language: Language, name: string, examples: Check[]): Guided {
  const given = examples.slice(0, 2).map((example) => `${assertion(language, example)}\n`);
  const opening = language === 'python' ? 'assert ' : 'assert.deepStrictEqual(';
  return {
    text: 'Write six assertions that check this function, one on each line. Use short, simple, valid inputs. Do not write the function.',
    prefix: `${FENCE}${language}\n${given.join('')}${opening}${name}(`,
    stop: [FENCE, '\n\n'],
    maxTokens: 240,
    bare: true,
    finish: (reply) => fence(examplesAsTests(language, newChecks(language, reply, examples))),
  };
}

export function guidedTests(brief: Brief, draw: number, subject: Subject): Guided {
  const { language, size } = brief;
  const { single, names, examples } = subject;
  // Odd draws take the other form, for functions whose tests need more than literals.
  if (single?.name && draw % 2 === 0) return assertionList(language, single.name, examples);
  const opening = language === 'python' ? 'def test_' : "test('";
  return {
    text: `Write ${size === 'small' ? 'four' : 'six'} short unit tests, with one assertion each. Use short, simple, valid inputs. Do not write the implementation.`,
    prefix: `${FENCE}${language}\n${names.length > 0 ? `${testHeader(language, names)}\n${opening}` : ''}`,
    stop: [FENCE],
    maxTokens: size === 'small' ? 350 : 700,
    finish: (reply) => `${reply.trimEnd()}\n${FENCE}\n`,
  };
}
