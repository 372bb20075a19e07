import { judgedPartOf } from '../../../src/domain/judge/findings';
import type {
  Authorship,
  Dispute,
  Evidence,
  EvidenceRun,
  EvidenceSuite,
  Strength,
  SuiteKind,
  Verdict,
} from '../../../src/domain/judge/evidence';
import type { RedProof } from '../../../src/domain/sparc/gates';
import type { Language } from '../../../src/domain/language';
import type { FrozenSuite, Trial } from '../../../src/domain/sparc/trial';
import { basisOf, findingsOf, gapsIn, summarize } from '../../../src/domain/sparc/verdict';
import type { Judgement } from '../../../src/judge/judgement';
import { withoutHollow } from '../../../src/judge/module/cheats';
import { whileHeartbeating } from '../../heartbeat';
import type { SparcDependencies } from '../../dependencies';
import { TaskFiles } from '../../task/task-files';
import type { OnSandboxQueue, Quick } from '../../queues';

export interface EvidenceRequest extends Authorship {
  language: Language;
  model: string;
  verdict: Verdict;
  /** The stored `Judgement` of the code. */
  judgementHash?: string;
  suites: FrozenSuite[];
  /** The delivered code, and its last trial. */
  code?: Evidence['code'];
  trial?: Trial;
  runsHashes: string[];
  disputed: Dispute[];
  question?: Evidence['question'];
  notices: string[];
  strength?: Strength;
}

export interface StoredEvidence {
  hash: string;
  verdict: Verdict;
  summary: string;
}

export interface StrengthRequest {
  language: Language;
  codeHash: string;
  testsHash: string;
  disputed: string[];
  mutationSeconds?: number;
}

export interface EvidenceActivities {
  writeEvidence(request: EvidenceRequest): Quick<StoredEvidence>;
  /** Marks evidence as that of a failed task, or takes that mark off again for a retry. */
  restateEvidence(hash: string, taskFailed: boolean): Quick<StoredEvidence>;
  measureStrength(request: StrengthRequest): OnSandboxQueue<Strength>;
}

const MUTATION_SECONDS = 3;
const SOURCES: Record<SuiteKind, EvidenceSuite['valuesFrom']> = {
  'caller-tests': 'caller',
  'repo-tests': 'caller',
  examples: 'caller',
  'earlier-tests': 'earlier-task',
  'generated-tests': 'model',
};

async function keep(files: TaskFiles, evidence: Evidence): Promise<StoredEvidence> {
  const hash = await files.putJson(evidence);
  return { hash, verdict: evidence.verdict, summary: summarize(evidence) };
}

export function createEvidenceActivities(deps: SparcDependencies): EvidenceActivities {
  const { store, sandbox, author } = deps;
  return {
    async writeEvidence(request) {
      const { language, model, engine, verdict, judgementHash, code, trial, disputed, strength } =
        request;
      const files = await TaskFiles.open(store);
      const judgement = judgementHash ? await files.readJson<Judgement>(judgementHash) : undefined;
      const judgesCode = trial !== undefined && trial.codeHash === code?.sha256;
      const proven = await Promise.all(
        request.suites.map(
          async ({ kind, file, hash, proofHash, agreedBy }, index): Promise<EvidenceSuite> => ({
            suite: kind,
            file,
            testsSha256: hash,
            counted:
              kind === 'earlier-tests'
                ? []
                : (await files.readJson<RedProof>(proofHash)).counted.filter(
                    (test) => !judgement?.flaky.includes(`${file} > ${test}`),
                  ),
            met: judgesCode && trial.results[index]?.green === true,
            valuesFrom: agreedBy ? 'agreement' : SOURCES[kind],
            agreedBy,
          }),
        ),
      );
      const suites = proven.map((suite) => withoutHollow(suite, judgement?.findings));
      const judged = judgedPartOf(judgement);
      const runs = request.runsHashes.map((hash) => files.readJson<EvidenceRun[]>(hash));
      return keep(files, {
        formatVersion: 1,
        language,
        model,
        engine,
        verdict,
        basis: basisOf(suites),
        code,
        suites,
        runs: (await Promise.all(runs)).flat(),
        disputed,
        question: request.question,
        ...judged,
        findings: [...judged.findings, ...findingsOf(strength, code?.file)],
        authorNotes: request.authorNotes,
        notVerified: [
          ...gapsIn(verdict, suites, strength),
          ...(judgement?.notVerified ?? []),
          ...request.notices,
        ],
        strength,
      });
    },

    async restateEvidence(hash, taskFailed) {
      const files = await TaskFiles.open(store);
      const { verdictBeforeFailure, ...evidence } = await files.readJson<Evidence>(hash);
      const verdict = verdictBeforeFailure ?? evidence.verdict;
      return taskFailed && verdict !== 'failed'
        ? keep(files, { ...evidence, verdict: 'failed', verdictBeforeFailure: verdict })
        : keep(files, { ...evidence, verdict });
    },

    measureStrength: ({ language, codeHash, testsHash, disputed, mutationSeconds }) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const tests = author.reader.removeTests(language, await files.read(testsHash), disputed);
        const program = { language, code: await files.read(codeHash), tests };
        const [coverage, mutation] = await Promise.all([
          sandbox.measureCoverage(program, signal),
          sandbox.measureMutation(
            program,
            { maxSeconds: mutationSeconds ?? MUTATION_SECONDS },
            signal,
          ),
        ]);
        return {
          coverage: coverage && {
            coveredLines: coverage.covered,
            totalLines: coverage.total,
            uncoveredLines: coverage.uncoveredLines,
          },
          mutation: mutation && {
            ...mutation,
            survived: mutation.survived.length,
            survivors: mutation.survived,
          },
        };
      }),
  };
}
