import type { Assignment, Brief } from '../../domain/ports/author';
import { EXTENSIONS, type Language } from '../../domain/language';
import { fence, paragraphs, type Background } from './background';
import { guidedTests } from './guided-tests';
import { earlierCodeOf } from './instructions';
import { temperatureFor, type Guided, type Prompt } from './prompt';
import type { PlannedCode } from './subject';

const FENCE = '```';
const USAGE_EXAMPLES = ['// Example', '// Test', 'console.log', '# Example', '# Test', 'print('];

const closeFence = (reply: string): string => `${reply.trimEnd()}\n${FENCE}\n`;

function declaration(
  language: Language,
  { name = '', parameters }: NonNullable<PlannedCode['single']>,
): string {
  // Left to itself, a small model gives JavaScript's parameters types.
  if (language === 'javascript' && parameters) return `export function ${name}(${parameters}) {`;
  return `${language === 'python' ? 'def' : 'export function'} ${name && `${name}(`}`.trimEnd();
}

function numberedList(text: string, items: number, heading = ''): Guided {
  return {
    text,
    prefix: '1.',
    stop: ['\n\n', `\n${items + 1}.`, FENCE],
    maxTokens: 45 * items,
    finish: (reply) => `${heading}${reply}`,
  };
}

function architecture(brief: Brief, { single }: PlannedCode): Guided {
  const { language } = brief;
  const heading = `# Architecture\n\nOne module, \`implementation.${EXTENSIONS[language]}\`:\n\n`;
  const finish = (reply: string): string => heading + closeFence(reply);
  if (!single) {
    const text = 'Declare what the module exports: signatures only, without bodies.';
    const prefix = `${FENCE}${language}\n${language === 'python' ? '' : 'export'}`;
    return { text, prefix, stop: [FENCE], maxTokens: 400, finish };
  }
  return {
    text: 'Write the signature of the function.',
    prefix: `${FENCE}${language}\n${declaration(language, single)}`,
    stop: ['\n', FENCE],
    maxTokens: 90,
    finish: (reply) => finish(reply.replace(/ ?\{\s*(?:(?:return\b|\/[/*]|\.{3}|\}).*)?$/, '')),
  };
}

function code(text: string, { language, size }: Brief, { single }: PlannedCode): Guided {
  const start = single?.name ? declaration(language, single) : '';
  return {
    text,
    prefix: `${FENCE}${language}\n${start}`,
    stop: [FENCE, ...USAGE_EXAMPLES.map((line) => `\n${line}`)],
    maxTokens: size === 'small' ? 450 : 1500,
    finish: closeFence,
  };
}

function guided(brief: Brief, assignment: Assignment, subject: PlannedCode): Guided {
  const small = brief.size === 'small';
  const shown = (text: string): string => fence(text, brief.language);
  switch (assignment.step) {
    case 'answer':
      return { text: earlierCodeOf(brief) ?? '', maxTokens: 400 };
    case 'review':
      return numberedList(paragraphs(earlierCodeOf(brief), 'List the faults in the code.'), 5);
    case 'specification':
      return numberedList(
        `Do not write code yet. List the requirements in ${small ? 'two' : 'up to ten'} short numbered sentences.`,
        small ? 2 : 10,
      );
    case 'analysis':
      return {
        text: `${assignment.requirements}\n\nName one edge case to test, in one sentence.`,
        prefix: 'An edge case to test is',
        stop: ['\n', '. '],
        maxTokens: 60,
      };
    case 'pseudocode':
      return numberedList(
        `Describe the algorithm in at most ${small ? 'three' : 'ten'} short numbered steps. No code.`,
        small ? 3 : 10,
        '# Pseudocode\n\n',
      );
    case 'architecture':
      return architecture(brief, subject);
    case 'red':
      return guidedTests(brief, assignment, subject);
    case 'green':
      return {
        ...code(paragraphs(earlierCodeOf(brief), 'Write the code.'), brief, subject),
        // A small model's own documents can mislead it, so only the first candidate follows them.
        bare: (assignment.candidate ?? assignment.draw + 1) > 1 && small,
        // The second then has a prompt of its own, and so a best guess of its own.
        temperature: temperatureFor(small && assignment.draw === 1 ? 0 : assignment.draw),
      };
    case 'repair': {
      const text = paragraphs(shown(assignment.code), assignment.failures, 'Fix the code.');
      return { ...code(text, brief, subject), bare: true };
    }
    case 'refactor': {
      const ask = 'Rewrite this code with clearer names and exactly the same behaviour.';
      return { ...code(paragraphs(shown(assignment.code), ask), brief, subject), bare: true };
    }
    case 'completion':
      return {
        text: paragraphs(
          assignment.code && shown(assignment.code),
          'Tell a user what this code does, in two sentences. No code.',
        ),
        prefix: subject.single?.name ? `\`${subject.single.name}\`` : 'This module',
        stop: ['\n', FENCE],
        maxTokens: 120,
        bare: true,
      };
  }
}

/** For a local model: short prompts, and a reply that is started for it and stopped early. */
export function guidedPrompt(
  brief: Brief,
  assignment: Assignment,
  subject: PlannedCode,
  background: Background,
): Prompt {
  const { text, bare, ...rest } = guided(brief, assignment, subject);
  return {
    temperature: temperatureFor('draw' in assignment ? assignment.draw : 0),
    ...rest,
    text: paragraphs(background.request, !bare && background.documents, text),
  };
}
