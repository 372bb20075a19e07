import type { Ruling } from '../../../src/domain/judge/ruling';
import type { TestRun } from '../../../src/domain/ports/sandbox';
import type { Evidence } from '../../../src/domain/judge/evidence';
import { readSuiteRun, type RedProof } from '../../../src/domain/sparc/gates';
import { runPastHangingTest } from '../../../src/domain/sparc/hanging-tests';
import { EXTENSIONS, type Language } from '../../../src/domain/language';
import type { FrozenSuite, Trial } from '../../../src/domain/sparc/trial';
import { judgeModule, type ModuleSuite } from '../../../src/judge/module/subject';
import type { Policy } from '../../../src/judge/subject';
import type { SparcDependencies } from '../../dependencies';
import { whileHeartbeating } from '../../heartbeat';
import { TaskFiles } from '../../task/task-files';
import { rulingOf } from '../ruling';
import type { OnSandboxQueue, Quick } from '../../queues';

export interface ModuleWork extends Pick<Policy, 'existingTests'> {
  language: Language;
  /** The code's last run against `suites`. */
  trial: Pick<Trial, 'codeHash' | 'casesHash'>;
  suites: FrozenSuite[];
  /** The tests of the context's earlier code, as they were. */
  earlier: FrozenSuite[];
  disputed: string[];
}

export interface JudgingActivities {
  judgeModule(work: ModuleWork): OnSandboxQueue<Ruling>;
  /** The test files that an earlier task's evidence shows this code to pass. */
  findEarlierTests(
    language: Language,
    codeHash: string,
    evidenceHash?: string,
  ): Quick<{ file: string; hash: string }[]>;
  /** A test file without the tests that the code fails. Undefined if none would be left. */
  trimEarlierTests(
    language: Language,
    codeHash: string,
    suite: FrozenSuite,
  ): OnSandboxQueue<string | undefined>;
}

export function createJudgingActivities(deps: SparcDependencies): JudgingActivities {
  const { store, sandbox } = deps;
  const { reader } = deps.author;
  return {
    judgeModule: ({ language, trial, suites, earlier, disputed, existingTests }) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const code = await files.read(trial.codeHash);
        const before = await files.readJson<TestRun[]>(trial.casesHash);
        const proofOf = ({ proofHash }: FrozenSuite): Promise<RedProof> =>
          files.readJson(proofHash);

        async function open(suite: FrozenSuite, at: number): Promise<ModuleSuite> {
          const tests = await files.read(suite.hash);
          const isGenerated = suite.kind === 'generated-tests';
          const runOn = (text: string): Promise<TestRun> => {
            const program = { language, code: text, tests };
            return isGenerated
              ? runPastHangingTest({ sandbox, reader }, program, disputed, signal)
              : sandbox.runTests(program, signal);
          };
          return {
            ...suite,
            proof: await proofOf(suite),
            disputed: isGenerated ? disputed : [],
            tests,
            runOn,
            run: async (attempt) => (attempt === 0 && before[at]) || runOn(code),
          };
        }

        const passedBefore = earlier.map(
          async (it) => [it.file, (await proofOf(it)).tests] as const,
        );
        const module = {
          file: `implementation.${EXTENSIONS[language]}`,
          code,
          suites: await Promise.all(suites.map(open)),
          earlier: Object.fromEntries(await Promise.all(passedBefore)),
        };
        return rulingOf(files, await judgeModule(module, { existingTests }));
      }),

    async findEarlierTests(language, codeHash, evidenceHash) {
      const files = await TaskFiles.open(store);
      const evidence = evidenceHash ? await files.readJson<Partial<Evidence>>(evidenceHash) : {};
      if (evidence.code?.sha256 !== codeHash) return [];
      const disputed = (evidence.disputed ?? []).map(({ test }) => test);
      const hashes = new Set<string>();
      for (const { suite, testsSha256, met, valuesFrom } of evidence.suites ?? []) {
        // Nobody asked for what candidates happened to agree on, so it binds no later request.
        if (!met || valuesFrom === 'agreement') continue;
        const isTrimmed = suite === 'generated-tests' && disputed.length > 0;
        const trimmed =
          isTrimmed && reader.removeTests(language, await files.read(testsSha256), disputed);
        hashes.add(trimmed ? await files.put(trimmed) : testsSha256);
      }
      return [...hashes].map((hash, at) => ({
        file: `earlier_tests_${at + 1}.${EXTENSIONS[language]}`,
        hash,
      }));
    },

    trimEarlierTests: (language, codeHash, { hash, proofHash }) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const [code, tests] = [await files.read(codeHash), await files.read(hash)];
        const proof = await files.readJson<RedProof>(proofHash);
        const { failing } = readSuiteRun(
          proof,
          await sandbox.runTests({ language, code, tests }, signal),
        );
        if (failing.length === 0) return hash;
        if (failing.length >= proof.tests.length) return undefined;
        // A test that is declared in a loop cannot be taken out by itself.
        const trimmed = reader.removeTests(language, tests, failing);
        const run = await sandbox.runTests({ language, code, tests: trimmed }, signal);
        const passes =
          run.outcome === 'finished' && run.cases.every(({ status }) => status === 'passed');
        return passes && run.cases.length > 0 ? files.put(trimmed) : undefined;
      }),
  };
}
