import { type Claim, linesOf } from '../../src/domain/batch/findings';
import type { SuiteMeasurement } from '../../src/domain/batch/results';
import type { SourceReader } from '../../src/domain/ports/author';
import type { ModuleCoverage, Program, Sandbox, TestRun } from '../../src/domain/ports/sandbox';
import { tally } from '../../src/domain/sparc/gates';
import type { SuiteSource } from '../judge/module/freezing';

export interface Suite extends SuiteSource {
  /** The file as it was delivered. */
  source: string;
  /** Without the tests that were set aside. */
  program: Program;
}

export interface SuiteRun {
  measured: SuiteMeasurement;
  failures: Claim[];
}

const FAILURES_LISTED = 50;

/** A test that cannot be found in the source, such as one named in a loop, is put on line 1. */
function failuresOf(reader: SourceReader, { file, source, program }: Suite, run: TestRun): Claim[] {
  const claim = (line: number, message: string): Claim => ({
    kind: 'failing-test',
    file,
    line,
    message,
  });
  if (run.outcome !== 'finished') {
    return [claim(1, `The tests did not finish: ${run.problem ?? run.outcome}`)];
  }
  const failed = run.cases.filter(({ status }) => status === 'failed').slice(0, FAILURES_LISTED);
  const outlines = failed.length > 0 ? reader.outlineTests(program.language, source) : [];
  return failed.map(({ name, message = 'no reason was given' }) => {
    const test = outlines.find((outline) => outline.name === name)?.source.trim();
    const start = test ? Math.max(0, source.indexOf(test)) : 0;
    return claim(linesOf(source.slice(0, start + 1)).length, `"${name}" fails: ${message}`);
  });
}

export async function runSuite(
  sandbox: Sandbox,
  reader: SourceReader,
  suite: Suite,
  signal: AbortSignal,
): Promise<SuiteRun> {
  const { file, kind, program } = suite;
  const run = await sandbox.runTests(program, signal);
  return {
    measured: { file, kind, outcome: run.outcome, ...tally(run), recorded: false },
    failures: failuresOf(reader, suite, run),
  };
}

/** Adds to `known` what each suite reaches, and stops once no line is left. */
export async function widenCoverage(
  sandbox: Sandbox,
  known: ModuleCoverage | undefined,
  suites: Suite[],
  signal: AbortSignal,
): Promise<ModuleCoverage | undefined> {
  let united = known;
  for (const { program } of suites) {
    if (united?.uncoveredLines.length === 0) break;
    const own = await sandbox.measureCoverage(program, signal);
    if (!own) continue;
    const missed = new Set((united ?? own).uncoveredLines);
    const uncoveredLines = own.uncoveredLines.filter((line) => missed.has(line));
    united = { covered: own.total - uncoveredLines.length, total: own.total, uncoveredLines };
  }
  return united;
}
