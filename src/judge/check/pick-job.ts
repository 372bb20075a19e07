import { PermanentError, refusalOf } from '../../domain/errors';
import type { RepoTestRun } from '../../domain/ports/project-runner';
import { NO_CHANGE, type Change } from '../../domain/ports/repo';
import type { Targets } from '../../domain/repo/evidence';
import { jobOfRequest, type JobKind } from '../../domain/repo/job';
import { isDocument } from '../../domain/repo/paths';
import { someOf } from '../../domain/repo/report';
import { judge } from '../judge';
import { refusedUnrun, type Judgement } from '../judgement';
import { runBase } from '../repository/base';
import { judgeNewTests } from '../repository/new-tests';
import { RunLog, type JudgedProject } from '../repository/run-log';
import { RepositorySubject } from '../repository/subject';
import { alignNames, brokenIn, failuresIn, namesOf, passingIn, withStatus } from '../runs';
import type { Policy } from '../subject';

/** What a caller may say of a patch. */
export interface PatchClaim extends Partial<Omit<Policy, 'targets'>> {
  /** What the patch is meant to do. */
  request?: string;
}

export interface JudgedPatch {
  policy: Policy;
  subject: RepositorySubject;
  judgement: Judgement;
}

export async function judgeAs(
  project: JudgedProject,
  change: Change,
  policy: Policy,
): Promise<JudgedPatch> {
  const subject = await RepositorySubject.open(project, change, policy);
  // The base has run, so what cannot be installed or started now is the patch's doing.
  const ruled = await judge(subject, policy).catch(refusalOf);
  const judgement = ruled instanceof PermanentError ? refusedUnrun(ruled.message) : ruled;
  const problem =
    judgement.verdict === 'tests-only' && (await judgeNewTests(subject, policy)).problem;
  return { policy, subject, judgement: problem ? unproven(judgement, problem) : judgement };
}

const unproven = (judgement: Judgement, reason: string): Judgement => ({
  ...judgement,
  verdict: 'unproven',
  reason,
});

/**
 * Judges a patch as the job that it was said to do. With none, it is taken for a fix, which is the
 * strictest reading: a new test that fails is refused. Only if that proves nothing is it read as
 * tests alone, or as the cure for what failed on the base. The second reading repeats no run.
 */
export async function judgeAsItIs(
  project: JudgedProject,
  change: Change,
  { request = '', job: given, existingTests = 'keep', ...rest }: PatchClaim,
): Promise<JudgedPatch & { baseRun: RepoTestRun }> {
  const baseRun = await new RunLog(project).test(
    { step: 'base' },
    { change: NO_CHANGE },
    undefined,
  );
  const fails = failuresIn(baseRun).length > 0;
  const conventions = await project.runner.conventions(project.base, project.plan);
  const hasCode = [...change.keys()].some((path) => !conventions.isTest(path) && !isDocument(path));
  const said = hasCode ? jobOfRequest(request) : 'fix';
  const job = given ?? (said === 'refactor' || (said === 'make-pass' && fails) ? said : 'fix');
  // A base on which nothing passes is fit for a patch that mends it.
  const onlyFails = !given && fails && passingIn(baseRun).size === 0;
  const { targets } = project.scaffold
    ? { targets: undefined }
    : await runBase(project, onlyFails ? 'make-pass' : job, request);
  const as = async (job: JobKind, targets?: Targets): ReturnType<typeof judgeAsItIs> => ({
    ...(await judgeAs(project, change, { ...rest, job, existingTests, targets })),
    baseRun,
  });

  const first = await as(job, job === 'make-pass' ? targets : undefined);
  if (given || job !== 'fix' || first.judgement.verdict !== 'unproven') return first;
  const { tests, code } = first.subject.patch;
  const paths = [...code.keys()];
  if (tests.size > 0 && paths.every((path) => conventions.isManifest(path) || isDocument(path))) {
    return as('tests');
  }
  const mended = fails && mendedBy(baseRun, await first.subject.run('green'));
  if (mended) return as('make-pass', mended);
  if (tests.size > 0 || !paths.every(isDocument)) return first;
  const reason = `the patch changes only documentation (${someOf(paths)}), which no test tells from the base`;
  return { ...first, judgement: unproven(first.judgement, reason) };
}

function mendedBy(base: RepoTestRun, green: RepoTestRun): Targets | undefined {
  const passing = withStatus(alignNames(green, base), 'passed');
  const [names, loaded] = [new Set(namesOf(passing)), new Set(passing.map(({ file }) => file))];
  const tests = namesOf(withStatus(base, 'failed')).filter((name) => names.has(name));
  const files = [...brokenIn(base)].filter((file) => loaded.has(file));
  return tests.length + files.length > 0 ? { tests, files } : undefined;
}
