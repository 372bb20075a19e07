import { PermanentError, refusalOf } from '../../domain/errors';
import type { FindingKind } from '../../domain/judge/findings';
import type { Brief } from '../../domain/ports/author';
import type { ModelCall } from '../../domain/ports/model';
import type { Change, TextEdits } from '../../domain/ports/repo';
import type { RepoWriter } from '../../domain/ports/repo-author';
import type { IndependentEvidence } from '../../domain/repo/evidence';
import { someOf } from '../../domain/repo/report';
import { oneLine } from '../../domain/repo/source-text';
import { surveyOf } from '../../domain/repo/survey';
import { findingOf, type Fault } from '../faults';
import type { Judgement } from '../judgement';
import { judgeNewTests } from '../repository/new-tests';
import type { JudgedProject } from '../repository/run-log';
import { RepositorySubject } from '../repository/subject';
import type { Policy } from '../subject';
import { judgeAs, type JudgedPatch } from './pick-job';

/** The model that writes tests without seeing the patch. */
export interface IndependentAuthor {
  author: Pick<RepoWriter, 'write'>;
  /** Its name, for the evidence. */
  model: string;
  taskId: string;
  call: ModelCall;
}

export interface IndependentResult {
  evidence: Omit<IndependentEvidence, 'patch'>;
  /** The first draft. */
  tests?: Change;
  /** The patch's judgement, with what these tests add to it. */
  judgement: Judgement;
}

const CALLS_FOR_EACH_DRAFT = 4;
/** The patch's own judgement has answered for the base's tests, the checks and the code. */
const JUDGED_FOR: FindingKind[] = ['still-red', 'special-case', 'hollow-test', 'flaky'];
/** The test calls something that the patch may well have given another name. */
const GUESSED_NAME =
  /is not (?:a function|a constructor|defined)|\b(?:Attribute|Import|ModuleNotFound|Name)Error|unexpected keyword argument/;

/** Tests that fail on the base, or why there are none. It is not given the patch, so no prompt can hold it. */
async function writeTests(
  project: JudgedProject,
  request: string,
  { author, taskId, call }: IndependentAuthor,
  draft: number,
): Promise<Change | string> {
  const { base, plan } = project;
  const policy: Policy = { job: 'fix', existingTests: 'update' };
  const survey = await surveyOf(base, request, [], plan.directory, project.runner.fileNames);
  const brief: Brief = {
    language: plan.toolchain === 'python' ? 'python' : 'javascript',
    size: 'small',
    request,
    earlierRequests: [],
    attachments: [],
    callerTests: [],
    conventions: [],
    guidance: [],
  };
  const vet = async (edits: TextEdits): Promise<Change | string> => {
    const drafted = await RepositorySubject.open(project, await base.changeOf(edits), policy);
    // Models like to write the fix along with its tests.
    const { tests } = drafted.patch;
    const subject = await RepositorySubject.open(project, tests, policy);
    return (await judgeNewTests(subject, policy, request)).problem ?? tests;
  };

  const asked = new Set<string>();
  let rejected: string | undefined;
  for (let tried = 0; tried < CALLS_FOR_EACH_DRAFT; tried++) {
    const mustAnswer = tried === CALLS_FOR_EACH_DRAFT - 1;
    const scene = { ...policy, repo: base, survey, plan, asked: [...asked], mustAnswer };
    const assignment = {
      step: 'red' as const,
      draw: draft * CALLS_FOR_EACH_DRAFT + tried,
      rejected,
    };
    const {
      content,
      problem,
      wants = [],
    } = await author.write(taskId, brief, scene, assignment, call);
    for (const want of wants) asked.add(want);
    const tests = problem ?? (await vet(JSON.parse(content) as TextEdits).catch(refusalOf));
    if (tests instanceof PermanentError) rejected = oneLine(tests.message);
    else if (typeof tests === 'string') rejected = tests;
    else return tests;
  }
  return `the model wrote no usable tests in ${CALLS_FOR_EACH_DRAFT} tries; in the last, ${rejected}`;
}

/** The patch's code under these tests. The patch's own tests and helpers stay out, so they cannot interfere. */
export async function judgeUnder(
  project: JudgedProject,
  { patch: { base, code, conventions } }: RepositorySubject,
  tests: Change,
): Promise<JudgedPatch> {
  const [withCode, withTests] = [base.with(code), base.with(tests)];
  const shared: TextEdits = {};
  for (const path of tests.keys()) {
    const [ours, theirs] = [await withCode.readText(path), await withTests.readText(path)];
    if (!code.has(path) || ours === undefined) continue;
    shared[path] = (await conventions.withTestsOf?.(path, ours, theirs ?? '')) ?? ours;
  }
  const change = new Map([...code, ...tests, ...(await base.changeOf(shared))]);
  const unchecked = { ...project, plan: { ...project.plan, checks: [] } };
  return judgeAs(unchecked, change, { job: 'fix', existingTests: 'update', judgedFor: JUDGED_FOR });
}

/** Tests that go from red to green prove a patch that brought none of its own. */
export function provedBy(own: Judgement, { counted }: Judgement): Judgement {
  if (own.verdict !== 'unproven' || counted.length === 0) return own;
  const verdict = own.changedTests.length > 0 ? 'passed-with-test-changes' : 'passed';
  return { ...own, verdict, reason: undefined, counted };
}

const refutes = ({ what, fatal, message = '', kind }: Fault): boolean =>
  kind === 'special-case' || (what === 'fails' && !fatal && !GUESSED_NAME.test(message));

/**
 * A model's test can be wrong, so one draft never fails a patch: a second, written afresh, has to
 * fail on it too.
 */
export async function judgeIndependently(
  project: JudgedProject,
  { subject, judgement: own }: JudgedPatch,
  request: string,
  independent: IndependentAuthor,
): Promise<IndependentResult> {
  const unusable = (why: string, tests?: Change): IndependentResult => ({
    evidence: {
      outcome: 'unusable',
      summary: `They show nothing: ${why}.`,
      counted: [],
      failing: [],
    },
    tests,
    judgement: own,
  });
  if (own.verdict === 'failed')
    return unusable('none were written, since the patch fails as it is');
  if (!['fix', 'make-pass'].includes(subject.patch.job) || project.scaffold) {
    return unusable('none were written, since the patch is no change to how existing code behaves');
  }

  project.onProgress?.(`Asking ${independent.model} for tests, without showing it the patch`);
  const tests = await writeTests(project, request, independent, 0);
  if (typeof tests === 'string') return unusable(tests);
  const { judgement } = await judgeUnder(project, subject, tests);
  const { counted, faults, reason = '' } = judgement;
  if (judgement.verdict === 'unproven') return unusable(reason, tests);
  if (judgement.verdict !== 'failed') {
    const summary = `${counted.length} did not pass on the base, and all pass with the patch.`;
    return {
      evidence: { outcome: 'agree', summary, counted, failing: [] },
      tests,
      judgement: provedBy(own, judgement),
    };
  }

  const secondRefutes = async (): Promise<boolean> => {
    project.onProgress?.('They fail on the patch. Asking for a second draft');
    const second = await writeTests(project, request, independent, 1);
    if (typeof second === 'string') return false;
    return (await judgeUnder(project, subject, second)).judgement.faults.some(refutes);
  };
  const blocks = faults.some(refutes) && (await secondRefutes());
  const failing = faults.map(({ name }) => name);
  const summary = blocks
    ? `The patch does not pass ${someOf(failing)}, nor a second draft that was written afresh.`
    : `The patch does not pass ${someOf(failing)}, but nothing confirms that the test is right. Read it.`;
  // Their lines are those of files that the patch does not hold.
  const added = faults.map((fault) => {
    const { kind, message } = findingOf(fault);
    return { kind, blocks: blocks && refutes(fault), message: `The independent test ${message}` };
  });
  const refusal = blocks && {
    verdict: 'failed' as const,
    reason: added.find((it) => it.blocks)?.message.replace('The', 'the'),
    counted: [],
  };
  return {
    evidence: { outcome: blocks ? 'disagree' : 'doubtful', summary, counted: [], failing },
    tests,
    judgement: { ...own, ...refusal, findings: [...added, ...own.findings] },
  };
}
