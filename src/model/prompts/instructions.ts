import type { Assignment, Brief } from '../../domain/ports/author';
import { LANGUAGE_NAMES, type Language } from '../../domain/language';
import { FAULTY_OUTPUT, fence, paragraphs, SAY_WHAT_IS_LEFT } from './background';
import type { PlannedCode } from './subject';

/** The imports that a test file starts with. */
export function testHeader(language: Language, names: string[]): string {
  const list = names.join(', ');
  return language === 'python'
    ? `import pytest\nfrom implementation import ${list || '*'}\n`
    : "import { test } from 'node:test';\nimport assert from 'node:assert/strict';\n" +
        `import { ${list} } from './implementation';\n`;
}

export function earlierCodeOf({ earlierCode, language }: Brief): string | undefined {
  return earlierCode && `The current code, to build on:\n${fence(earlierCode, language)}`;
}

function wholeFile(language: Language, { names }: PlannedCode): string {
  const exported = names.length > 0 ? `defines ${names.join(', ')}` : 'defines what was asked for';
  const form =
    language === 'python'
      ? 'Use only the standard library.'
      : 'It is an ES module with named exports, and imports no packages.';
  return `Reply with the whole ${LANGUAGE_NAMES[language]} file in one code fence. It ${exported}. ${form} No tests and no usage examples. Leave out nothing that stays, and if the file holds three backticks, use four for the fence. ${SAY_WHAT_IS_LEFT}`;
}

function testing(brief: Brief, subject: PlannedCode, rejected?: string): string {
  const { language, size } = brief;
  const count = size === 'small' ? 'four to eight' : 'one to three for each requirement';
  const framework = language === 'python' ? 'pytest' : 'node:test and node:assert';
  return paragraphs(
    `Write the tests, with ${framework}: ${count}, each with one assertion. Start each name with the requirement that it checks, as in ${language === 'python' ? 'test_R1_empty_input' : '"R1: empty input"'}. Test only behaviour that the request settles, and work out each expected value with care. ${FAULTY_OUTPUT} Do not write the implementation. Reply with the whole file in one code fence, starting like this:`,
    fence(testHeader(language, subject.names), language),
    rejected && `An earlier attempt was rejected, because ${rejected}.`,
  );
}

/** What each step asks of a model that writes its reply from the start. */
export function instructionFor(brief: Brief, assignment: Assignment, subject: PlannedCode): string {
  const { language } = brief;
  const small = brief.size === 'small';
  switch (assignment.step) {
    case 'answer':
      return paragraphs(earlierCodeOf(brief), 'Answer this directly, in Markdown.');
    case 'review':
      return paragraphs(
        earlierCodeOf(brief),
        'Review the code. List each finding with its file and line, most serious first. Say so if there is none. Do not rewrite the code.',
      );
    case 'specification':
      return `Write the specification: a numbered list of ${small ? 'two to five one-line' : 'short'}, testable requirements, then any assumptions under "## Assumptions". Add nothing that was not asked for. ${FAULTY_OUTPUT} No code.`;
    case 'analysis':
      return `Analyse these requirements:\n${assignment.requirements}\n\nName the edge cases to test and any assumption that they need, in ${small ? 'one or two lines' : 'a few lines'}. Add no new behaviour. No code.`;
    case 'pseudocode':
      return `Write the pseudocode, under the heading "# Pseudocode"${small ? ', in at most eight lines' : ''}. No real code.`;
    case 'architecture':
      return paragraphs(
        earlierCodeOf(brief),
        `Write the architecture, under the heading "# Architecture". All code goes in one ${LANGUAGE_NAMES[language]} module. Give its exact exported signatures in one code fence, without bodies, and ${small ? 'one line' : 'a few lines'} on how it is organised.`,
      );
    case 'red':
      return testing(brief, subject, assignment.rejected);
    case 'green':
      return paragraphs(
        earlierCodeOf(brief),
        // Later candidates do not see the generated tests, so that they cannot inherit a wrong one.
        assignment.draw === 0 &&
          assignment.tests.length > brief.callerTests.length &&
          `The tests:\n${fence(assignment.tests.at(-1) ?? '', language)}`,
        `Write the implementation. Solve the request in general; never special-case a test. ${wholeFile(language, subject)}`,
      );
    case 'repair':
      return paragraphs(
        `The code:\n${fence(assignment.code, language)}`,
        `What went wrong when it ran:\n${assignment.failures}`,
        `Fix the code. The tests cannot be changed. Where one contradicts the request, follow the request; never special-case a test. ${wholeFile(language, subject)}`,
      );
    case 'refactor':
      return paragraphs(
        `This code passes its tests:\n${fence(assignment.code, language)}`,
        `Refactor it for clarity, with exactly the same behaviour. Leave it as it is if it is clear already. ${wholeFile(language, subject)}`,
      );
    case 'completion':
      return paragraphs(
        assignment.code && `The finished code:\n${fence(assignment.code, language)}`,
        `Write the usage section of the README, without a heading: ${small ? 'two sentences' : 'a short paragraph for each export'} and one short example. Say nothing about tests.`,
      );
  }
}
