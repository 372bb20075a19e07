import type { Brief } from '../../src/domain/ports/author';
import type { StubKind, TestRun } from '../../src/domain/ports/sandbox';
import {
  contradictionIn,
  disputesByEvidence,
  type SourcedCheck,
} from '../../src/domain/sparc/disputes';
import type { Dispute, EvidenceRun } from '../../src/domain/sparc/evidence';
import { disputeAllowance, judgeRed, tally } from '../../src/domain/sparc/gates';
import type { Language } from '../../src/domain/sparc/language';
import type { TextRef } from '../../src/domain/sparc/text-ref';
import type { FrozenSuite } from '../../src/domain/sparc/trial';
import { whileHeartbeating } from '../heartbeat';
import type { SparcDependencies } from './dependencies';
import { TaskFiles } from './task-files';

type Request<Text> = Pick<Brief<Text>, 'language' | 'request' | 'callerTests'>;

export type SuiteSource = Pick<FrozenSuite, 'kind' | 'file' | 'hash'>;

export interface RedResult {
  suite: FrozenSuite;
  /** On the stub that throws. */
  passed: number;
  failed: number;
  problem?: string;
  hopeless?: boolean;
  disputes: Dispute[];
  runsHash: string;
}

export interface FreezingActivities {
  /** Turns the request's examples into a test file, unless they contradict each other. */
  findExamples(brief: Request<TextRef>): Promise<{ hash?: string; contradiction?: string }>;
  runRed(brief: Request<TextRef>, source: SuiteSource): Promise<RedResult>;
}

export function createFreezingActivities(deps: SparcDependencies): FreezingActivities {
  const { store, sandbox } = deps;
  const { reader } = deps.author;

  const checksIn = (language: Language, tests: string, source: string): SourcedCheck[] =>
    reader
      .outlineTests(language, tests)
      .flatMap(({ checks }) => checks.map((check) => ({ ...check, source })));

  /** One check for each call of a caller's file: its own may differ, as `next()` does from `next()`. */
  function statedChecks(brief: Request<string>): SourcedCheck[] {
    const examples = reader.examples(brief).map((check) => ({ ...check, source: 'the request' }));
    const fromTests = brief.callerTests.flatMap(({ name, text }) =>
      checksIn(brief.language, text, name),
    );
    const values = new Map<string, Set<string>>();
    for (const { call, expected } of fromTests) {
      values.set(call, (values.get(call) ?? new Set<string>()).add(expected));
    }
    return [...examples, ...fromTests.filter(({ call }) => values.get(call)?.size === 1)];
  }

  function crossCheck(
    brief: Request<string>,
    tests: string,
    testCount: number,
  ): Pick<RedResult, 'disputes' | 'problem'> {
    const outlines = reader.outlineTests(brief.language, tests);
    const disputes = disputesByEvidence(outlines, statedChecks(brief));
    const [first] = disputes;
    if (first && disputes.length > disputeAllowance(testCount)) {
      return {
        disputes: [],
        problem: `too many tests are wrong. "${first.test}": ${first.reason}`,
      };
    }
    return { disputes };
  }

  return {
    async findExamples(briefRef) {
      const files = await TaskFiles.open(store);
      const brief = await files.resolve<Request<string>>(briefRef);
      const contradiction = contradictionIn(statedChecks(brief));
      const examples = reader.examples(brief);
      if (contradiction || examples.length === 0) return { contradiction };
      return { hash: await files.put(reader.examplesAsTests(brief.language, examples)) };
    },

    runRed: (briefRef, source) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const brief = await files.resolve<Request<string>>(briefRef);
        const { language } = brief;
        const tests = await files.read(source.hash);

        async function onStub(stub: StubKind): Promise<[TestRun, EvidenceRun]> {
          const code = await sandbox.stubFor(language, tests, stub);
          const run = await sandbox.runTests({ language, code, tests }, signal);
          return [
            run,
            {
              step: 'red',
              suite: source.kind,
              file: source.file,
              stub,
              testsSha256: source.hash,
              codeSha256: await files.put(code),
              outcome: run.outcome,
              ...tally(run),
              durationMs: run.durationMs,
            },
          ];
        }

        const [[throws, first], [returnsNothing, second]] = await Promise.all([
          onStub('throws'),
          onStub('returns-nothing'),
        ]);
        const asserting = reader.outlineTests(language, tests).filter(({ asserts }) => asserts);
        const proof = judgeRed(
          { throws, returnsNothing },
          asserting.map(({ name }) => name),
        );
        const testCount = proof.tests.length;
        return {
          suite: {
            ...source,
            proofHash: await files.putJson(proof),
            testCount,
            isRed: !proof.problem,
          },
          passed: first.passed,
          failed: first.failed,
          problem: proof.problem,
          hopeless: proof.hopeless,
          runsHash: await files.putJson([first, second]),
          ...(source.kind === 'generated-tests' && !proof.problem
            ? crossCheck(brief, tests, testCount)
            : { disputes: [] }),
        };
      }),
  };
}
