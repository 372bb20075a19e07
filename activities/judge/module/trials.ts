import type { TestOutline } from '../../../src/domain/ports/author';
import type { TestRun } from '../../../src/domain/ports/sandbox';
import {
  ballotOnTests,
  objectionsIn,
  observe,
  type Ballot,
} from '../../../src/domain/sparc/behaviour';
import type { EvidenceRun } from '../../../src/domain/judge/evidence';
import {
  maySetAside,
  readSuiteRun,
  tally,
  type GreenResult,
  type RedProof,
} from '../../../src/domain/sparc/gates';
import { recordedOutcome, runPastHangingTest } from '../../../src/domain/sparc/hanging-tests';
import { EXTENSIONS, type Language } from '../../../src/domain/language';
import type { TextRef } from '../../../src/domain/content';
import type { FrozenSuite, SuiteResult, Trial } from '../../../src/domain/sparc/trial';
import { describeFault } from '../../../src/judge/faults';
import { cheatIn, editedModule } from '../../../src/judge/module/cheats';
import { singledOutInput } from '../../../src/judge/source/special-cases';
import { whileHeartbeating } from '../../heartbeat';
import type { SparcDependencies } from '../../dependencies';
import { TaskFiles } from '../../task/task-files';
import type { OnSandboxQueue, Quick } from '../../queues';

export interface TrialRequest {
  language: Language;
  step: Exclude<EvidenceRun['step'], 'red'>;
  candidate: number;
  codeHash: string;
  suites: FrozenSuite[];
  /** Generated tests that are set aside. */
  disputed: string[];
  /** The calls on which candidates are compared, until one has been chosen. */
  inputs?: { hash: string; request: TextRef };
}

export interface RepairReview {
  language: Language;
  request: TextRef;
  testsHash: string;
  beforeHash: string;
  afterHash: string;
}

export interface TrialActivities {
  /** The input of a generated test that a repair singles out, if there is one. */
  findSpecialCase(review: RepairReview): Quick<string | undefined>;
  runTests(request: TrialRequest): OnSandboxQueue<Trial>;
}

interface SuiteRun {
  suite: FrozenSuite;
  tests: string;
  proof: RedProof;
  run: TestRun;
  runOn(code: string): Promise<TestRun>;
  judged: GreenResult;
}

const FAILURES_SHOWN = 4;
const SOURCE_SHOWN = 600;

const fileOf = (language: Language): string => `implementation.${EXTENSIONS[language]}`;

function resultOf({ suite, proof, run, judged }: SuiteRun): SuiteResult {
  const names = [...new Set([...proof.tests, ...run.cases.map(({ name }) => name)])];
  const failed = new Set(judged.failing);
  const failing = names.flatMap((name, index) => (failed.has(name) ? [index] : []));
  return { kind: suite.kind, green: judged.green, failing };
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

/** Code that passes only by a trick is not green, so that another candidate gets its turn. */
async function unlessCheating(file: string, code: string, runs: SuiteRun[]): Promise<SuiteRun[]> {
  if (!runs.every(({ judged }) => judged.green)) return runs;
  const suites = runs.map((it) => ({ ...it, file: it.suite.file, counted: it.proof.counted }));
  const cheat = await cheatIn({ file, code, suites });
  if (!cheat) return runs;
  const problem = describeFault(cheat);
  return runs.map((it) => ({ ...it, judged: { green: false, failing: it.proof.tests, problem } }));
}

export function createTrialActivities(deps: SparcDependencies): TrialActivities {
  const { store, sandbox, author } = deps;
  const { reader } = author;

  /** Only for a program against which nothing speaks but a model's guess at a value. */
  async function ballotOf(
    { language, code }: { language: Language; code: string },
    inputs: { calls: string[]; request: string } | undefined,
    runs: SuiteRun[],
    disputed: string[],
    signal: AbortSignal,
  ): Promise<Ballot | undefined> {
    const [failed, other] = runs.filter(({ judged }) => !judged.green);
    if (inputs && !failed) {
      const behaviour = await observe({ sandbox, reader }, { language, code, ...inputs }, signal);
      return runs.length > 0 || Object.keys(behaviour).length > 0
        ? { behaviour, objections: [] }
        : undefined;
    }
    if (failed?.suite.kind !== 'generated-tests' || failed.judged.problem || other)
      return undefined;
    const objections = objectionsIn(failed.proof, failed.run, disputed);
    const outlines = reader.outlineTests(language, failed.tests);
    const names = [...disputed, ...failed.judged.failing];
    if (!objections || !maySetAside(names, failed.proof, outlines, { byCode: true }))
      return undefined;
    return ballotOnTests(outlines, objections, (printed) => reader.asLiteral(language, printed));
  }

  return {
    async findSpecialCase({ language, request, testsHash, beforeHash, afterHash }) {
      const files = await TaskFiles.open(store);
      const file = fileOf(language);
      const edited = editedModule(file, await files.read(afterHash), await files.read(beforeHash));
      const tests = [{ path: file, text: await files.read(testsHash) }];
      const input = await singledOutInput({ edited, tests }, await files.resolve<string>(request));
      return input?.slice(0, 200);
    },

    runTests: ({ language, step, candidate, codeHash, suites, disputed, inputs }) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const code = await files.read(codeHash);

        async function runSuite(suite: FrozenSuite): Promise<SuiteRun> {
          const tests = await files.read(suite.hash);
          const proof = await files.readJson<RedProof>(suite.proofHash);
          const isGenerated = suite.kind === 'generated-tests';
          const runOn = (text: string): Promise<TestRun> => {
            const program = { language, code: text, tests };
            return isGenerated
              ? runPastHangingTest({ sandbox, reader }, program, disputed, signal)
              : sandbox.runTests(program, signal);
          };
          const run = await runOn(code);
          const setAside = isGenerated ? disputed : [];
          return { suite, tests, proof, run, runOn, judged: readSuiteRun(proof, run, setAside) };
        }

        const [typeProblems, ran] = await Promise.all([
          sandbox.checkTypes(language, code),
          Promise.all(suites.map(runSuite)),
        ]);
        const runs = await unlessCheating(fileOf(language), code, ran);
        const compared = inputs && {
          calls: (await files.read(inputs.hash)).split('\n'),
          request: await files.resolve<string>(inputs.request),
        };
        const ballot = await ballotOf({ language, code }, compared, runs, disputed, signal);
        const failures = runs
          .filter(({ judged }) => !judged.green)
          .flatMap((each) => failuresOf(each, reader.outlineTests(language, each.tests)));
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
          outcome: recordedOutcome(run),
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
          casesHash: await files.putJson(runs.map(({ run }) => run)),
          ballotHash: ballot && (await files.putJson(ballot)),
        };
      }),
  };
}
