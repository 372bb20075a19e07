import { createHash } from 'node:crypto';
import { PermanentError } from '../../domain/errors';
import { NO_CHANGE, type Change } from '../../domain/ports/repo';
import type { RepoBase, RepoEvidence } from '../../domain/repo/evidence';
import { someOf } from '../../domain/repo/report';
import { mainLanguageOf } from '../../domain/repo/file-names';
import { PATCH_FILE } from '../../domain/sparc/artifacts';
import { DEFAULT_MUTATION_SECONDS } from '../../domain/sparc/options';
import { repoEvidenceOf, type EvidenceFacts } from '../evidence';
import { testHashesOf } from '../repository/split';
import { failuresIn } from '../runs';
import { judgeIndependently, type IndependentAuthor } from './independent';
import { locatedFindings } from './locate';
import { judgeAsItIs, type PatchClaim } from './pick-job';
import { holdsNoProject, planProject, type UnplannedProject } from './project';

export const INDEPENDENT_TESTS_FILE = 'independent-tests.patch';

export interface CheckOptions extends PatchClaim {
  /** Where the base came from, for the evidence. */
  origin?: Partial<Pick<RepoBase, 'snapshot' | 'builtOn' | 'commit'>>;
  /** What the caller knows to be outside the proof, in sentences. */
  gaps?: string[];
  /** Has a model write tests too. It needs a `request`. */
  independent?: IndependentAuthor;
}

export interface CheckedPatch {
  evidence: RepoEvidence;
  /** `changes.patch`, as `base.diff` writes it. */
  patch: Uint8Array;
  /** The model's tests, as a patch to the base. */
  independentTests?: Uint8Array;
}

const sha256 = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex');

/**
 * Proves or refutes anyone's patch. A fault of the patch is a verdict. A base that cannot be tested
 * throws a `PermanentError` that names the cure.
 */
export async function checkPatch(
  given: UnplannedProject,
  whole: Change,
  { origin, gaps = [], independent, ...asked }: CheckOptions = {},
): Promise<CheckedPatch> {
  const { base, runner, testing, strike, signal, onProgress } = given;
  const claim = { ...asked, mutationSeconds: asked.mutationSeconds ?? DEFAULT_MUTATION_SECONDS };
  const { request = '', job = 'fix', existingTests = 'keep' } = claim;
  if (independent && !request.trim()) {
    throw new PermanentError(
      'Independent tests need a request: say what the patch is meant to do.',
    );
  }
  const patch = await base.diff(whole);
  const folder = testing.directory ? `${testing.directory}/` : '';
  const paths = base.with(whole).files.map(({ path }) => path);
  const facts = {
    language: mainLanguageOf(
      runner.fileNames,
      paths.filter((path) => path.startsWith(folder)),
    ),
    model: independent?.model ?? 'none',
    repository: { digest: base.digest, snapshot: '', files: base.files.length, ...origin },
    patch: { file: PATCH_FILE, sha256: sha256(patch), files: [...whole.keys()].sort() },
  } satisfies Partial<EvidenceFacts>;
  const unrun = (reason: string): CheckedPatch => ({
    patch,
    evidence: repoEvidenceOf({
      ...facts,
      job,
      existingTests,
      verdict: 'unproven',
      reason,
      basis: 'none',
      tests: [],
      failingOnBase: [],
      records: [],
      gaps: ['No test was run.', ...gaps],
    }),
  });
  if (whole.size === 0) return unrun('the patch is empty');
  const isNew = holdsNoProject(base);
  if (isNew && holdsNoProject(base.with(whole))) {
    return unrun('the repository holds only documentation, with or without the patch');
  }

  const { project, change } = await planProject(given, whole, isNew);
  const { plan } = project;
  const workspace = { base: project.base, change: NO_CHANGE };
  const dependencies = await runner.install(workspace, plan, { signal, onProgress });
  onProgress?.(`Running ${plan.command} without the patch, and with it`);
  const judged = await judgeAsItIs(project, change, isNew ? { ...claim, job: 'fix' } : claim);
  const { policy, subject } = judged;
  const findings = await locatedFindings({ base, change: whole }, judged.judgement);
  const own = { ...judged, judgement: { ...judged.judgement, findings } };
  const second = independent && (await judgeIndependently(project, own, request, independent));
  const independentTests = second?.tests && (await base.diff(second.tests));

  const { judgement } = second ?? own;
  const outside = facts.patch.files.filter((path) => !path.startsWith(folder));
  const ownBasis = policy.job === 'fix' ? 'caller-tests' : 'repo-tests';
  const evidence = repoEvidenceOf(
    {
      ...facts,
      job: policy.job,
      existingTests,
      targets: policy.targets,
      callerTests: policy.callerTests,
      verdict: judgement.verdict,
      reason: judgement.reason && strike(judgement.reason),
      basis: own.judgement.verdict === 'unproven' ? 'generated-tests' : ownBasis,
      plan,
      dependencies,
      newProject: isNew || undefined,
      tests: await testHashesOf(base, subject.patch.tests),
      failingOnBase: failuresIn(judged.baseRun),
      records: subject.log.records,
      independent: second && {
        ...second.evidence,
        patch: independentTests && {
          file: INDEPENDENT_TESTS_FILE,
          sha256: sha256(independentTests),
        },
      },
      gaps: [
        isNew && "The project is new, so the patch's own manifests say how it is tested.",
        outside.length > 0 &&
          `Only the tests of ${testing.directory} were run, and the patch also changes ${someOf(outside)}.`,
        ...gaps,
      ].filter((gap) => gap !== false),
    },
    {
      ...judgement,
      findings: judgement.findings.map((it) => ({ ...it, message: strike(it.message) })),
    },
  );
  return { evidence, patch, independentTests };
}
