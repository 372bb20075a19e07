import type { Brief, CallCheck, TestOutline } from '../../../src/domain/ports/author';
import type { StubKind, TestRun } from '../../../src/domain/ports/sandbox';
import { asClause } from '../../../src/domain/sparc/broken-tests';
import {
  contradictionIn,
  groundsForDispute,
  statedChecks,
  withOneValue,
  type SourcedCheck,
} from '../../../src/domain/sparc/disputes';
import type { Dispute, EvidenceRun } from '../../../src/domain/judge/evidence';
import { readStubRuns, maySetAside, tally, type RedProof } from '../../../src/domain/sparc/gates';
import { recordedOutcome, runPastHangingTest } from '../../../src/domain/sparc/hanging-tests';
import type { Language } from '../../../src/domain/language';
import type { TextRef } from '../../../src/domain/content';
import type { FrozenSuite } from '../../../src/domain/sparc/trial';
import { whileHeartbeating } from '../../heartbeat';
import type { SparcDependencies } from '../../dependencies';
import { TaskFiles } from '../../task/task-files';
import type { OnSandboxQueue, Quick } from '../../queues';

type Request<Text> = Pick<Brief<Text>, 'language' | 'request' | 'callerTests'> & {
  guidance?: Text[];
};

export type SuiteSource = Pick<FrozenSuite, 'kind' | 'file' | 'hash' | 'agreedBy'>;

export interface RedResult {
  suite: FrozenSuite;
  /** On the stub that throws. */
  passed: number;
  failed: number;
  problem?: string;
  hopeless?: boolean;
  disputes: Dispute[];
  /** What is wrong with the first test that is disputed for a fault of its own. */
  flaw?: string;
  runsHash: string;
}

export interface FreezingActivities {
  /** Turns the caller's examples into a test file, unless they contradict each other. */
  findExamples(brief: Request<TextRef>): Quick<{ hash?: string; contradiction?: string }>;
  runRed(brief: Request<TextRef>, source: SuiteSource): OnSandboxQueue<RedResult>;
  /** A copy of a test file without the named tests. */
  removeTests(language: Language, hash: string, names: string[]): Quick<string>;
}

export function createFreezingActivities(deps: SparcDependencies): FreezingActivities {
  const { store, sandbox } = deps;
  const { reader } = deps.author;

  /** A call with no arguments and several values, such as `next()`, shows a sequence. */
  function examplesOf(brief: Request<string>): CallCheck[] {
    const examples = reader.examples(brief);
    const steady = new Set(withOneValue(examples));
    return examples.filter((check) => steady.has(check) || !check.call.endsWith('()'));
  }

  function checksOf(brief: Request<string>): SourcedCheck[] {
    const callerFiles = brief.callerTests.map(({ name, text }) => ({
      file: name,
      tests: reader.outlineTests(brief.language, text),
    }));
    return statedChecks(examplesOf(brief), callerFiles);
  }

  function crossCheck(
    brief: Request<string>,
    outlines: TestOutline[],
    proof: RedProof,
  ): Pick<RedResult, 'disputes' | 'problem' | 'flaw'> {
    const disputes = groundsForDispute(outlines, proof, checksOf(brief));
    const [first] = disputes;
    const names = disputes.map(({ test }) => test);
    if (first && !maySetAside(names, proof, outlines)) {
      return { disputes: [], problem: asClause(first) };
    }
    return { disputes, flaw: proof.broken?.map(asClause)[0] };
  }

  return {
    async findExamples(briefRef) {
      const files = await TaskFiles.open(store);
      const brief = await files.resolve<Request<string>>(briefRef);
      const contradiction = contradictionIn(checksOf(brief));
      const examples = examplesOf(brief);
      if (contradiction || examples.length === 0) return { contradiction };
      return { hash: await files.put(reader.examplesAsTests(brief.language, examples)) };
    },

    async removeTests(language, hash, names) {
      const files = await TaskFiles.open(store);
      return files.put(reader.removeTests(language, await files.read(hash), names));
    },

    runRed: (briefRef, source) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const brief = await files.resolve<Request<string>>(briefRef);
        const { language } = brief;
        const tests = await files.read(source.hash);

        async function onStub(stub: StubKind): Promise<[TestRun, EvidenceRun]> {
          const code = await sandbox.stubFor(language, tests, stub);
          const program = { language, code, tests };
          const run = await (source.kind === 'generated-tests'
            ? runPastHangingTest({ sandbox, reader }, program, [], signal)
            : sandbox.runTests(program, signal));
          return [
            run,
            {
              step: 'red',
              suite: source.kind,
              file: source.file,
              stub,
              testsSha256: source.hash,
              codeSha256: await files.put(code),
              outcome: recordedOutcome(run),
              ...tally(run),
              durationMs: run.durationMs,
            },
          ];
        }

        const [[throws, first], [returnsNothing, second]] = await Promise.all([
          onStub('throws'),
          onStub('returns-nothing'),
        ]);
        const outlines = reader.outlineTests(language, tests);
        const proof = readStubRuns({ throws, returnsNothing }, outlines);
        return {
          suite: {
            ...source,
            proofHash: await files.putJson(proof),
            isRed: !proof.problem,
          },
          passed: first.passed,
          failed: first.failed,
          problem: proof.problem,
          hopeless: proof.hopeless,
          runsHash: await files.putJson([first, second]),
          ...(source.kind === 'generated-tests' && !proof.problem
            ? crossCheck(brief, outlines, proof)
            : { disputes: [] }),
        };
      }),
  };
}
