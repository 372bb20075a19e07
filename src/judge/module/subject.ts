import type { CheckRun, RepoTestCase, RepoTestRun } from '../../domain/ports/project-runner';
import type { TestRun } from '../../domain/ports/sandbox';
import type { SuiteKind, Verdict } from '../../domain/judge/evidence';
import { readSuiteRun, type RedProof } from '../../domain/sparc/gates';
import type { Fault } from '../faults';
import { judge } from '../judge';
import type { Judgement } from '../judgement';
import type { NamedTest, Policy, Reach, Scope, Side, Subject } from '../subject';
import { findRunnerAware } from '../source/runner-aware';
import type { SpecialCases } from '../source/special-cases';
import { editedModule, hollowTestsOf, specialCasesOf, type PassingModule } from './cheats';

/** A test file, and what it showed on the stubs. */
export interface ModuleSuite {
  kind: SuiteKind;
  file: string;
  proof: RedProof;
  /** Its tests that are set aside. */
  disputed: string[];
  tests: string;
  /** Runs it on any code. */
  runOn(code: string): Promise<TestRun>;
  /** Runs it on the code. Attempt 0 may give a run that was made before. */
  run(attempt: number): Promise<TestRun>;
}

export interface JudgedModule extends Pick<PassingModule, 'file' | 'code'> {
  suites: ModuleSuite[];
  /** The tests that the context's earlier code passed, by file. They are the base. */
  earlier: Record<string, string[]>;
}

const RERUNS = 2;

const caseOf = (file: string, test: string, status: RepoTestCase['status']): RepoTestCase => ({
  name: `${file} > ${test}`,
  file,
  status,
});

const finished = (cases: RepoTestCase[], broken: RepoTestRun['broken'] = []): RepoTestRun => ({
  outcome: 'finished',
  cases,
  broken,
  durationMs: 0,
});

/** One module, in the module runner. Stubs stand in for a base, and only assertions that ran count. */
class ModuleSubject implements Subject {
  readonly testPaths: ReadonlySet<string>;
  readonly focus: Scope = undefined;
  readonly gaps = new Set<string>();
  private readonly runs = new Map<string, Promise<RepoTestRun>>();

  constructor(private readonly module: JudgedModule) {
    this.testPaths = new Set([
      ...module.suites.map(({ file }) => file),
      ...Object.keys(module.earlier),
    ]);
  }

  async inspect(): ReturnType<Subject['inspect']> {
    const { file, code } = this.module;
    return { faults: await findRunnerAware(editedModule(file, code)), changedTests: [] };
  }

  check(): Promise<CheckRun[]> {
    return Promise.resolve([]);
  }

  specialCases(counted: NamedTest[]): Promise<SpecialCases> {
    return specialCasesOf(this.passing(counted));
  }

  /** Unreached lines and survivors are measured once, of the delivered code, as its `strength`. */
  async reach(counted: NamedTest[]): Promise<Reach> {
    return { hollow: await hollowTestsOf(this.passing(counted)), unreached: [] };
  }

  survivors(): Promise<Fault[]> {
    return Promise.resolve([]);
  }

  private passing(counted: NamedTest[]): PassingModule {
    const suites = this.module.suites.map((suite) => ({
      ...suite,
      counted: counted
        .filter(({ file }) => file === suite.file)
        .map(({ name }) => name.slice(`${suite.file} > `.length)),
    }));
    return { ...this.module, suites: suites.filter((suite) => suite.counted.length > 0) };
  }

  /** Red has been run twice already, once on each stub. */
  reruns(side: Side): number {
    return side === 'green' ? RERUNS : 0;
  }

  async run(side: Side, only?: Scope, attempt = 0): Promise<RepoTestRun> {
    const { earlier } = this.module;
    const suites = this.module.suites.filter(({ file }) => !only || only.includes(file));
    if (side === 'base') {
      const passed = Object.entries(earlier).map(([file, tests]) =>
        tests.map((test) => caseOf(file, test, 'passed')),
      );
      return finished(passed.flat());
    }
    if (side === 'red') return finished(suites.flatMap(onStubs));
    const runs = await Promise.all(
      suites.map((suite) => {
        const key = JSON.stringify([suite.file, attempt, attempt > 0 && only]);
        const run = this.runs.get(key) ?? onCode(suite, attempt);
        this.runs.set(key, run);
        return run;
      }),
    );
    return finished(
      runs.flatMap(({ cases }) => cases),
      runs.flatMap(({ broken }) => broken),
    );
  }
}

function onStubs({ kind, file, proof, disputed }: ModuleSuite): RepoTestCase[] {
  if (kind === 'earlier-tests') return [];
  return proof.tests
    .filter((test) => !disputed.includes(test))
    .map((test) => caseOf(file, test, proof.counted.includes(test) ? 'failed' : 'passed'));
}

async function onCode(suite: ModuleSuite, attempt: number): Promise<RepoTestRun> {
  const { file, proof, disputed } = suite;
  const run = await suite.run(attempt);
  const { problem, failing } = readSuiteRun(proof, run, disputed);
  if (problem) return finished([], [{ file, message: problem }]);
  const messages = new Map(run.cases.map(({ name, message }) => [name, message]));
  const tests = [...new Set([...proof.tests, ...messages.keys()])];
  return finished(
    tests
      .filter((test) => !disputed.includes(test))
      .map((test) => ({
        ...caseOf(file, test, failing.includes(test) ? 'failed' : 'passed'),
        message: messages.get(test),
      })),
  );
}

export async function judgeModule(
  module: JudgedModule,
  policy: Pick<Policy, 'existingTests' | 'judgedFor'>,
): Promise<Judgement> {
  const { suites } = module;
  const callerTests = suites.filter(({ kind }) => kind === 'caller-tests').map(({ file }) => file);
  const judgement = await judge(new ModuleSubject(module), { ...policy, job: 'fix', callerTests });
  const passes = judgement.verdict !== 'failed' && judgement.verdict !== 'unproven';
  const isDisputed = passes && suites.some(({ disputed }) => disputed.length > 0);
  const verdict: Verdict | 'unproven' = isDisputed ? 'passed-with-disputes' : judgement.verdict;
  return { ...judgement, verdict };
}
