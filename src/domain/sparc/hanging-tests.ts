import type { SourceReader } from '../ports/author';
import type { Program, RunOutcome, Sandbox, TestRun } from '../ports/sandbox';

export interface CompletedRun extends TestRun {
  /** The test that reached a limit. The others' results are from a second run without it. */
  stopped?: { test: string; outcome: RunOutcome };
}

export interface RunTools {
  sandbox: Pick<Sandbox, 'runTests'>;
  reader: Pick<SourceReader, 'outlineTests' | 'removeTests'>;
}

const LIMITS: RunOutcome[] = ['time-limit', 'memory-limit', 'output-limit'];

/**
 * Runs generated tests so that one that never ends fails alone, and does not void the others.
 * Each try can cost the whole time limit, so a second such test leaves the run void.
 */
export async function runPastHangingTest(
  { sandbox, reader }: RunTools,
  program: Program,
  disputed: string[] = [],
  signal?: AbortSignal,
): Promise<CompletedRun> {
  const first = await sandbox.runTests(program, signal);
  if (!LIMITS.includes(first.outcome)) return first;
  const culprit = first.cases.findLast(({ message }) => message && message === first.problem);
  if (!culprit) return first;
  const { language, tests } = program;
  const names = reader.outlineTests(language, tests).map(({ name }) => name);
  const unwanted = [culprit.name, ...disputed];
  const isOneTest = names.filter((name) => name === culprit.name).length === 1;
  if (!isOneTest || names.every((name) => unwanted.includes(name))) return first;

  const others = { ...program, tests: reader.removeTests(language, tests, unwanted) };
  const second = await sandbox.runTests(others, signal);
  const durationMs = first.durationMs + second.durationMs;
  if (second.outcome !== 'finished') return { ...first, durationMs };
  return {
    outcome: 'finished',
    cases: [...second.cases, culprit],
    durationMs,
    stopped: { test: culprit.name, outcome: first.outcome },
  };
}

/** The outcome for the record, which does not hide that a limit was reached. */
export function recordedOutcome({ outcome, stopped }: CompletedRun): RunOutcome {
  return stopped?.outcome ?? outcome;
}
