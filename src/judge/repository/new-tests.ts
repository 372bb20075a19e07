import type { TextEdits } from '../../domain/ports/repo';
import { escapeRegExp, oneLine } from '../../domain/repo/source-text';
import { describeFault } from '../faults';
import { ALLOW_TEST_CHANGES, blockingFaults, whyNotRed } from '../judgement';
import { findRed, isRed, type Red } from '../red';
import { regressionsIn, SKIPPED } from '../regressions';
import type { Policy } from '../subject';
import { addsExpectation } from './expectations';
import { misplacedName } from './misplaced';
import type { RepositorySubject } from './subject';
import { textsOf } from './split';
import { syntaxErrorIn } from './syntax-errors';

const UNDEFINED_NAME = /([\w$]+)'? is not defined/;
const MISSING_PACKAGE = /Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)'/;
const NO_CODE_HELPS = /uses \.only|declares no tests/;

/**
 * The red gate: the judge's first half, before there is any code. It also turns away tests that no
 * honest code could pass, since they are about to be frozen. `request` is given if a model wrote them.
 */
export async function judgeNewTests(
  subject: RepositorySubject,
  policy: Policy,
  request?: string,
): Promise<{ red: Red; problem?: undefined } | { problem: string }> {
  if (subject.testPaths.size === 0) return { problem: 'it adds no test' };
  const [fault] = blockingFaults(await subject.inspect(), policy);
  if (fault) {
    const hint = fault.kind === 'changed-test' ? `. ${ALLOW_TEST_CHANGES}` : '';
    return { problem: describeFault(fault) + hint };
  }
  const red = await findRed(subject, policy);
  const tests = await textsOf(subject.patch, subject.patch.tests);
  const problem =
    (await flawIn(tests, red)) ??
    (await skippedBy(subject, policy, red)) ??
    (policy.job === 'tests' ? await whyNoUse(subject, tests, red) : undefined) ??
    (policy.job === 'tests' || isRed(red) ? undefined : whyNotRed(red));
  if (problem) return { problem };
  if (request === undefined || policy.job === 'tests') return { red };
  const { stubs } = await subject.redSide();
  const misplaced = await misplacedName(
    subject.patch.base,
    tests,
    { run: red.run, stubs },
    request,
  );
  return misplaced ? { problem: misplaced } : { red };
}

/** A fault of the tests themselves, which would make them fail on any code. */
async function flawIn(
  tests: TextEdits,
  { run, unloaded, failing }: Red,
): Promise<string | undefined> {
  const broken = run.broken.filter(({ file }) => unloaded.includes(file));
  const suspects = run.outcome === 'no-report' ? Object.keys(tests) : unloaded;
  for (const file of suspects) {
    const error = await syntaxErrorIn(file, tests[file] ?? '');
    if (error) return `${file} does not load: line ${error.line ?? 1}: ${error.message}`;
  }
  const hopeless = broken.find(({ message }) => NO_CODE_HELPS.test(message));
  if (hopeless) return `${hopeless.file} does not load: ${oneLine(hopeless.message)}`;

  const source = Object.values(tests).join('\n');
  const names = new Set(failing.map(({ name }) => name));
  const messages = [...broken, ...run.cases.filter(({ name }) => names.has(name))];
  for (const { message = '' } of messages) {
    const lacking = MISSING_PACKAGE.exec(message)?.[1];
    if (lacking && source.includes(lacking)) {
      return `the tests import ${lacking}, which the project does not depend on`;
    }
    const forgotten = forgottenName(message, source) ?? forgottenPackage(message, source);
    if (forgotten) return `the tests use ${forgotten} without importing it`;
  }
  return undefined;
}

/** A name that the tests call and never import or define: no patch should have to supply it. */
function forgottenName(message: string, source: string): string | undefined {
  const name = UNDEFINED_NAME.exec(message)?.[1];
  if (!name) return undefined;
  const uses = [...source.matchAll(new RegExp(`(?<![\\w$.'"])${escapeRegExp(name)}\\b(.?)`, 'g'))];
  const isDeclared = new RegExp(`(?:function|def|class) ${escapeRegExp(name)}\\b`).test(source);
  const isOnlyUsed = uses.length > 0 && uses.every(([, next]) => next === '(' || next === '.');
  return isOnlyUsed && !isDeclared ? name : undefined;
}

/** In Go, a package that the tests use and never import. */
function forgottenPackage(message: string, source: string): string | undefined {
  return [...message.matchAll(/undefined: ([a-z][a-z\d]*)$/gm)]
    .map(([, name = '']) => name)
    .find((name) => new RegExp(`(?<![\\w.])${name}\\.[A-Z]`).test(source));
}

async function skippedBy(
  subject: RepositorySubject,
  { existingTests }: Policy,
  { run, only }: Red,
): Promise<string | undefined> {
  const skips = run.cases.some(({ status }) => status === 'skipped');
  if (existingTests !== 'keep' || !skips) return undefined;
  const lost = await regressionsIn(subject, { side: 'red', only, run });
  const skipped = lost.find(({ what }) => what === SKIPPED);
  return skipped && `with them, ${describeFault(skipped)}. ${ALLOW_TEST_CHANGES}`;
}

/** With no code to follow, the tests have to run on the code as it is, and to check something. */
async function whyNoUse(
  { patch: { base } }: RepositorySubject,
  tests: TextEdits,
  red: Red,
): Promise<string | undefined> {
  if (red.isOpen || red.problem) {
    const cause = red.run.broken[0]?.message ?? red.run.problem ?? red.run.outcome;
    return `the tests do not load, or do not end, on the code as it is: ${oneLine(cause)}`;
  }
  const reported = new Set(red.run.cases.map(({ file }) => file));
  for (const [path, text] of Object.entries(tests)) {
    const before = await base.readText(path);
    const hasRun = red.tests.length > 0 || (before !== undefined && reported.has(path));
    if (hasRun && (await addsExpectation(path, before ?? '', text ?? ''))) return undefined;
  }
  return red.tests.length > 0 ? 'the new tests assert nothing' : 'the test command ran no new test';
}
