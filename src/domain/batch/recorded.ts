import type { ModuleCoverage } from '../ports/sandbox';
import type { Evidence } from '../judge/evidence';
import type { SuiteMeasurement } from './results';

/**
 * The last run of these very tests on the delivered code, if all of them passed.
 * A failure has to be run again, since the evidence does not say which test failed.
 */
export function recordedRun(evidence: Evidence, testsHash: string): SuiteMeasurement | undefined {
  const run = evidence.runs.findLast(
    ({ step, testsSha256, codeSha256 }) =>
      step !== 'red' && testsSha256 === testsHash && codeSha256 === evidence.code?.sha256,
  );
  if (run?.outcome !== 'finished' || run.failed > 0) return undefined;
  const { file, suite: kind, outcome, passed, failed, skipped } = run;
  return { file, kind, outcome, passed, failed, skipped, recorded: true };
}

/** What the generated tests reach, if the evidence tells which lines they miss. */
export function recordedCoverage({ strength }: Evidence): ModuleCoverage | undefined {
  const coverage:
    { coveredLines: number; totalLines: number; uncoveredLines?: number[] } | undefined =
    strength?.coverage;
  if (!coverage) return undefined;
  const { coveredLines: covered, totalLines: total, uncoveredLines = [] } = coverage;
  return covered + uncoveredLines.length === total ? { covered, total, uncoveredLines } : undefined;
}
