import { type Claim, claimsAboutCode, linesOf } from '../../src/domain/batch/findings';
import type { CodeMeasurement, Measurement } from '../../src/domain/batch/results';
import type { TestOutline } from '../../src/domain/ports/author';
import type { Coverage, Sandbox, TestRun } from '../../src/domain/ports/sandbox';
import { tally } from '../../src/domain/sparc/gates';
import type { Language } from '../../src/domain/sparc/language';
import type { SparcDependencies } from '../sparc/dependencies';
import type { TaskFiles } from '../sparc/task-files';
import type { Delivery, StoredCode } from './delivery';

const FAILURES_LISTED = 50;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** What can be measured without running the code. */
export async function measureCode(
  sandbox: Sandbox,
  language: Language,
  { file, hash }: StoredCode,
  code: string,
): Promise<CodeMeasurement> {
  const [typeErrors, functions] = await Promise.all([
    sandbox.checkTypes(language, code),
    sandbox.measureComplexity(language, code),
  ]);
  const values = functions?.map(({ complexity }) => complexity) ?? [];
  const highest = values.reduce((most, value) => Math.max(most, value), 0);
  return {
    file,
    sha256: hash,
    language,
    lines: linesOf(code).filter((line) => line.trim() !== '').length,
    typeErrors,
    complexity: functions ? { highest, total: sum(values), functions } : null,
  };
}

/** A line is uncovered when no suite reaches it. */
function united(coverages: Coverage[]): Coverage | null {
  const [first] = coverages;
  if (!first) return null;
  const missed = coverages.map(({ uncoveredLines }) => new Set(uncoveredLines));
  const uncoveredLines = first.uncoveredLines.filter((line) => missed.every((s) => s.has(line)));
  return { covered: first.total - uncoveredLines.length, total: first.total, uncoveredLines };
}

/** A test that cannot be found in the source, such as one named in a loop, is put on line 1. */
function failuresOf(file: string, tests: string, run: TestRun, outlines: TestOutline[]): Claim[] {
  const claim = (line: number, message: string): Claim => ({
    kind: 'failing-test',
    file,
    line,
    message,
  });
  if (run.outcome !== 'finished') {
    return [claim(1, `The tests did not finish: ${run.problem ?? run.outcome}`)];
  }
  return run.cases
    .filter(({ status }) => status === 'failed')
    .slice(0, FAILURES_LISTED)
    .map(({ name, message = 'no reason was given' }) => {
      const source = outlines.find((outline) => outline.name === name)?.source.trim();
      const start = source ? Math.max(0, tests.indexOf(source)) : 0;
      return claim(linesOf(tests.slice(0, start + 1)).length, `"${name}" fails: ${message}`);
    });
}

/** Runs every frozen suite on the delivered code. Tests that were set aside stay so. */
export async function measureDelivery(
  { sandbox, author: { reader } }: SparcDependencies,
  files: TaskFiles,
  { brief: { language }, suites, disputed }: Delivery,
  stored: StoredCode,
  signal: AbortSignal,
): Promise<{ measured: Measurement; claims: Claim[] }> {
  const code = await files.read(stored.hash);
  const running = suites.map(async ({ kind, file, hash }) => {
    const whole = await files.read(hash);
    const setsAside = kind === 'generated-tests' && disputed.length > 0;
    const tests = setsAside ? reader.removeTests(language, whole, disputed) : whole;
    const program = { language, code, tests };
    const [run, coverage] = await Promise.all([
      sandbox.runTests(program, signal),
      sandbox.measureCoverage(program, signal),
    ]);
    const counts = tally(run);
    const outlines = counts.failed > 0 ? reader.outlineTests(language, whole) : [];
    return {
      suite: { file, kind, outcome: run.outcome, ...counts },
      coverage,
      failures: failuresOf(file, whole, run, outlines),
    };
  });
  const [ofCode, runs] = await Promise.all([
    measureCode(sandbox, language, stored, code),
    Promise.all(running),
  ]);
  const ran = runs.map(({ suite }) => suite);
  const measured: Measurement = {
    ...ofCode,
    tests: {
      passed: sum(ran.map(({ passed }) => passed)),
      failed: sum(ran.map(({ failed }) => failed)),
      skipped: sum(ran.map(({ skipped }) => skipped)),
      suites: ran,
    },
    coverage: united(runs.flatMap(({ coverage }) => coverage ?? [])),
  };
  const failures = runs.flatMap((each) => each.failures);
  return { measured, claims: [...failures, ...claimsAboutCode(measured)] };
}
