import type { Language } from '../../domain/language';
import { best, candidatesOf } from './candidates';
import { rewrite, withUnixLines } from './edits';
import type { TestTarget, TestDescription } from './syntax';
import { syntaxOf } from './syntax-of';

/** The test file in a reply, mended; `undefined` when the reply holds no test. */
export function readTests(reply: string, target: TestTarget): string | undefined {
  const syntax = syntaxOf(target.language);
  const suites = candidatesOf(reply, syntax).filter(({ hasTests }) => hasTests);
  const suite = best(suites, ({ code }) => {
    const whole = syntax.dropUnfinishedTest(code);
    const tests = syntax.locateTests(whole);
    return [syntax.outline(whole).parses, tests.filter(({ asserts }) => asserts).length];
  });
  return suite && mendTests(suite.code, target);
}

/** Makes tests run on `node:test` or pytest against the module `implementation`. */
export function mendTests(tests: string, { language, names }: TestTarget): string {
  const syntax = syntaxOf(language);
  return rewrite(tests, (clean) => syntax.mendTests(syntax.dropUnfinishedTest(clean), names));
}

/** Keeps the whole tests of a file that was cut off. Any other file comes back as it is. */
export function dropUnfinishedTest(language: Language, tests: string): string {
  return rewrite(tests, (clean) => syntaxOf(language).dropUnfinishedTest(clean));
}

/** The values, not the types, that tests take from the implementation. */
export function importedNames(language: Language, tests: string): string[] {
  return [...new Set(syntaxOf(language).importedNames(withUnixLines(tests)))];
}

/** What each test asserts, read without running it. */
export function describeTests(language: Language, tests: string): TestDescription[] {
  return syntaxOf(language)
    .locateTests(withUnixLines(tests))
    .map(({ name, asserts, source, checks, unbound }) => ({
      name,
      asserts,
      source,
      checks,
      unbound,
    }));
}

/** The file without the tests that `describeTests` calls by these names. */
export function removeTests(language: Language, tests: string, names: readonly string[]): string {
  const syntax = syntaxOf(language);
  const unwanted = new Set(names);
  return rewrite(tests, (clean) =>
    syntax.removeTests(
      clean,
      syntax.locateTests(clean).filter(({ name }) => unwanted.has(name)),
    ),
  );
}
