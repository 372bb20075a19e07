import type { TestOutline } from '../../src/domain/ports/author';
import type { TestRun } from '../../src/domain/ports/sandbox';
import type { EvidenceRun } from '../../src/domain/sparc/evidence';
import { judgeGreen, tally, type GreenResult, type RedProof } from '../../src/domain/sparc/gates';
import type { Language } from '../../src/domain/sparc/language';
import type { FrozenSuite, SuiteResult, Trial } from '../../src/domain/sparc/trial';
import { whileHeartbeating } from '../heartbeat';
import type { SparcDependencies } from './dependencies';
import { TaskFiles } from './task-files';

export interface TrialRequest {
  language: Language;
  step: Exclude<EvidenceRun['step'], 'red'>;
  candidate: number;
  codeHash: string;
  suites: FrozenSuite[];
  /** Generated tests that are set aside. */
  disputed: string[];
}

export interface TrialActivities {
  runTests(request: TrialRequest): Promise<Trial>;
}

interface SuiteRun {
  suite: FrozenSuite;
  tests: string;
  proof: RedProof;
  run: TestRun;
  judged: GreenResult;
}

const FAILURES_SHOWN = 4;
const SOURCE_SHOWN = 600;

function resultOf({ suite, proof, run, judged }: SuiteRun): SuiteResult {
  const names = [...new Set([...proof.tests, ...run.cases.map(({ name }) => name)])];
  const failing = new Set(judged.failing);
  return {
    kind: suite.kind,
    green: judged.green,
    failing: names.flatMap((name, index) => (failing.has(name) ? [index] : [])),
  };
}

/** Each failure as a first line, followed by the test's source. */
function failuresOf({ run, judged }: SuiteRun, outlines: TestOutline[]): string[] {
  if (judged.problem) return [judged.problem];
  return judged.failing.slice(0, FAILURES_SHOWN).map((test) => {
    const { message = 'it did not run' } = run.cases.find(({ name }) => name === test) ?? {};
    const source = outlines.find(({ name }) => name === test)?.source.slice(0, SOURCE_SHOWN) ?? '';
    return `"${test}" fails: ${message.replaceAll(/\s+/g, ' ')}\n${source}`.trim();
  });
}

export function createTrialActivities(deps: SparcDependencies): TrialActivities {
  const { store, sandbox, author } = deps;
  return {
    runTests: ({ language, step, candidate, codeHash, suites, disputed }) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const code = await files.read(codeHash);

        async function runSuite(suite: FrozenSuite): Promise<SuiteRun> {
          const tests = await files.read(suite.hash);
          const proof = await files.readJson<RedProof>(suite.proofHash);
          const run = await sandbox.runTests({ language, code, tests }, signal);
          const setAside = suite.kind === 'generated-tests' ? disputed : [];
          return { suite, tests, proof, run, judged: judgeGreen(proof, run, setAside) };
        }

        const [typeProblems, runs] = await Promise.all([
          sandbox.checkTypes(language, code),
          Promise.all(suites.map(runSuite)),
        ]);
        const failures = runs
          .filter(({ judged }) => !judged.green)
          .flatMap((each) => failuresOf(each, author.reader.outlineTests(language, each.tests)));
        const report = [
          ...[...new Set(failures)].slice(0, FAILURES_SHOWN),
          ...typeProblems
            .slice(0, FAILURES_SHOWN)
            .map(({ line, message }) => `Type error on line ${line}: ${message}`),
        ];
        const records = runs.map(({ suite, run }): EvidenceRun => ({
          step,
          suite: suite.kind,
          file: suite.file,
          candidate,
          testsSha256: suite.hash,
          codeSha256: codeHash,
          outcome: run.outcome,
          ...tally(run),
          durationMs: run.durationMs,
        }));
        return {
          candidate,
          codeHash,
          results: runs.map(resultOf),
          passed: runs.reduce(
            (sum, { run, judged }) => sum + (judged.problem ? 0 : tally(run).passed),
            0,
          ),
          failed: runs.reduce((sum, { judged }) => sum + judged.failing.length, 0),
          typeProblems: typeProblems.length,
          headline: failures[0]?.split('\n')[0]?.slice(0, 300),
          failuresHash: await files.put(report.join('\n\n')),
          runsHash: await files.putJson(records),
        };
      }),
  };
}
