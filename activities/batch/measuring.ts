import { type Claim, claimsAboutCode, linesOf } from '../../src/domain/batch/findings';
import { recordedCoverage, recordedRun } from '../../src/domain/batch/recorded';
import type { CodeMeasurement, Measurement } from '../../src/domain/batch/results';
import type { SourceReader } from '../../src/domain/ports/author';
import type { Sandbox } from '../../src/domain/ports/sandbox';
import type { Evidence } from '../../src/domain/judge/evidence';
import type { Language } from '../../src/domain/language';
import type { SparcDependencies } from '../dependencies';
import type { TaskFiles } from '../task/task-files';
import type { DeliveredWork, StoredCode } from './delivery';
import { runSuite, type Suite, type SuiteRun, widenCoverage } from './suite-runs';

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

/** Tests that the task set aside stay so. */
function readSuites(
  reader: SourceReader,
  files: TaskFiles,
  { brief: { language }, suites, disputed }: DeliveredWork,
  code: string,
): Promise<Suite[]> {
  return Promise.all(
    suites.map(async (suite) => {
      const source = await files.read(suite.hash);
      const setsAside = suite.kind === 'generated-tests' && disputed.length > 0;
      const tests = setsAside ? reader.removeTests(language, source, disputed) : source;
      return { ...suite, source, program: { language, code, tests } };
    }),
  );
}

/** The sandbox runs only what `record` has not measured on the same bytes. */
export async function measureDelivery(
  { sandbox, author: { reader } }: SparcDependencies,
  files: TaskFiles,
  { delivery, stored, record }: { delivery: DeliveredWork; stored: StoredCode; record?: Evidence },
  signal: AbortSignal,
): Promise<{ measured: Measurement; claims: Claim[] }> {
  const code = await files.read(stored.hash);
  const suites = await readSuites(reader, files, delivery, code);
  const known = record && recordedCoverage(record);
  // The generated tests come last among the suites, and tend to reach the most.
  const unmeasured = suites.filter(({ kind }) => !known || kind !== 'generated-tests').reverse();
  const [ofCode, coverage, runs] = await Promise.all([
    measureCode(sandbox, delivery.brief.language, stored, code),
    widenCoverage(sandbox, known, unmeasured, signal),
    Promise.all(
      suites.map(async (suite): Promise<SuiteRun> => {
        const measured = record && recordedRun(record, suite.hash);
        return measured ? { measured, failures: [] } : runSuite(sandbox, reader, suite, signal);
      }),
    ),
  ]);
  const ran = runs.map((run) => run.measured);
  const measured: Measurement = {
    ...ofCode,
    tests: {
      passed: sum(ran.map(({ passed }) => passed)),
      failed: sum(ran.map(({ failed }) => failed)),
      skipped: sum(ran.map(({ skipped }) => skipped)),
      suites: ran,
    },
    coverage: coverage ? { ...coverage, recorded: coverage === known } : null,
  };
  const failures = runs.flatMap((run) => run.failures);
  return { measured, claims: [...failures, ...claimsAboutCode(measured)] };
}
