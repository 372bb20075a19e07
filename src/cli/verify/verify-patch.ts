import type { JudgeTools } from '../../app/verification';
import { PermanentError, refusalOf } from '../../domain/errors';
import type { Repo } from '../../domain/ports/repo';
import type { RepoEvidence } from '../../domain/repo/evidence';
import { someOf } from '../../domain/repo/report';
import { judgeUnder, provedBy } from '../../judge/check/independent';
import { holdsNoProject, planProject } from '../../judge/check/project';
import { judge } from '../../judge/judge';
import type { Judgement } from '../../judge/judgement';
import { judgeNewTests } from '../../judge/repository/new-tests';
import type { JudgedProject } from '../../judge/repository/run-log';
import { RepositorySubject } from '../../judge/repository/subject';
import { testHashesOf } from '../../judge/repository/split';
import type { Policy } from '../../judge/subject';
import { pathsOfPatch, repoBefore, type RepoSettings } from '../../workspace';
import { readDelivered, sha256, type ReportLine } from './delivered-files';
import { findingKindsOf } from './evidence-file';
import type { Verification } from './verify-delivery';

export interface PatchTools extends JudgeTools, Pick<JudgedProject, 'onProgress'> {
  settings?: RepoSettings;
  /** The user's repository, in each form that the task may have been sent it in, with these files too. */
  readRepository(paths: string[]): AsyncIterable<Repo>;
}

const ok = (text: string): ReportLine => ({ result: 'ok', text });
const wrong = (text: string): ReportLine => ({ result: 'wrong', text });

/** Puts a delivered patch before the judge that passed it, with no run taken from before. */
export async function verifyPatch(
  folder: string,
  evidence: RepoEvidence,
  tools: PatchTools,
): Promise<Verification> {
  const { verdict, notVerified } = evidence;
  const checks: ReportLine[] = [];
  // These verdicts claim nothing.
  if (!['failed', 'unproven', 'untested'].includes(verdict)) {
    for await (const check of checksOf(folder, evidence, tools)) checks.push(check);
  }
  return { holds: checks.every(({ result }) => result !== 'wrong'), verdict, checks, notVerified };
}

async function* checksOf(
  folder: string,
  evidence: RepoEvidence,
  tools: PatchTools,
): AsyncGenerator<ReportLine, void, void> {
  const { plan: claimed, patch: recorded, job, targets, callerTests } = evidence;
  if (!claimed || !recorded) return yield wrong('the evidence names no patch or no test command');
  const { file } = recorded;
  const patch = readDelivered(folder, file);
  if ('problem' in patch) return yield wrong(`${file} ${patch.problem}`);
  if (sha256(patch) !== recorded.sha256) {
    return yield wrong(`${file} has changed since it was tested`);
  }
  yield ok(`${file} is unchanged`);

  const { base, line } = await findBase(evidence, patch, tools);
  yield line;
  if (!base) return;
  const change = await base.readPatch(patch).catch(refusalOf);
  if (change instanceof PermanentError)
    return yield wrong(`${file} does not apply: ${change.message}`);

  const { runner, onProgress } = tools;
  const { command: testCommand, directory, testReport, checks = [] } = claimed;
  const testing = { testCommand, directory, testReport };
  const planned = await planProject(
    { base, testing, runner, onProgress, strike: await tools.strikeOf(base) },
    change,
    base.files.length === 0 || (evidence.newProject === true && holdsNoProject(base)),
  );
  const project = { ...planned.project, plan: { ...planned.project.plan, checks } };
  const { existingTests = 'keep' } = evidence;
  const policy: Policy = {
    job,
    existingTests,
    targets,
    callerTests,
    judgedFor: findingKindsOf(evidence),
  };
  const subject = await RepositorySubject.open(project, planned.change, policy);

  const hashes = [
    ...(await testHashesOf(base, subject.patch.tests)),
    ...(await testHashesOf(base, change)),
  ];
  const altered = evidence.tests.find(
    ({ path, sha256 }) => !hashes.some((it) => it.path === path && it.sha256 === sha256),
  );
  if (altered) return yield wrong(`frozen tests: ${altered.path} is not the file that was frozen`);
  yield ok(`frozen tests: ${evidence.tests.length} file(s) match their hashes`);

  const problem = job === 'tests' && (await judgeNewTests(subject, policy)).problem;
  if (problem) return yield wrong(`new tests: ${problem}`);
  const judgement = await judge(subject, policy);
  const shown = [...subject.log.records.values()].filter(({ rerun }) => !rerun);
  for (const step of ['base', 'red', 'green']) {
    const run = shown.findLast((it) => it.step === step && (step !== 'base' || !it.only));
    if (run) yield ok(`${step}: ${run.passed} passed, ${run.failing.length} failed`);
  }
  for (const { command, patch: result } of judgement.checks) {
    yield { result: result === 'passed' ? 'ok' : 'note', text: `check: ${command} ${result}` };
  }
  const independent = evidence.independent?.patch;
  if (!independent || judgement.verdict !== 'unproven')
    return yield verdictLine(evidence, judgement);

  // The patch brought no test that proves it, so the verdict rests on a model's.
  const tests = readDelivered(folder, independent.file);
  if ('problem' in tests) return yield wrong(`${independent.file} ${tests.problem}`);
  if (sha256(tests) !== independent.sha256) {
    return yield wrong(`${independent.file} has changed since it was tested`);
  }
  const under = await judgeUnder(project, subject, await base.readPatch(tests));
  yield verdictLine(evidence, provedBy(judgement, under.judgement));
}

function verdictLine(evidence: RepoEvidence, judgement: Judgement): ReportLine {
  const { verdict, reason, counted, flaky, changedTests } = judgement;
  if (verdict !== evidence.verdict) {
    return wrong(`verdict: these runs give "${verdict}"${reason ? `, since ${reason}` : ''}`);
  }
  // A name that holds a random value is another in each run, so as many others may stand in for it.
  const unproven = evidence.counted.filter(
    (name) => !counted.includes(name) && !flaky.includes(name),
  );
  const others = counted.filter((name) => !evidence.counted.includes(name));
  const filesOf = (names: string[]): string => names.map((name) => name.split(' > ')[0]).join();
  const isRenamed = filesOf(unproven) === filesOf(others) && unproven.every((it) => /\d/.test(it));
  if (unproven.length > 0 && !isRenamed) {
    return wrong(`verdict: ${someOf(unproven)} did not go from failing to passing`);
  }
  const listed = new Set(evidence.changedTests?.map(({ path }) => path));
  const unlisted = changedTests.find(({ path }) => !listed.has(path));
  if (unlisted) return wrong(`verdict: "${unlisted.test}" ${unlisted.how}, and is not listed`);
  return ok(`verdict: ${verdict}; ${counted.length} went from red to green, and nothing broke`);
}

/** The evidence speaks of one base. The user's tree is that, or that with the patch applied. */
async function findBase(
  { repository }: RepoEvidence,
  patch: Buffer,
  tools: PatchTools,
): Promise<{ base?: Repo; line: ReportLine }> {
  const same = 'the repository is the one that the task worked on';
  let files: number | undefined;
  for await (const given of tools.readRepository(await pathsOfPatch(patch, tools.settings))) {
    files ??= given.files.length;
    if (given.digest === repository.digest) return { base: given, line: ok(same) };
    const undone = await repoBefore(given, patch, tools.settings).catch(refusalOf);
    if (undone instanceof PermanentError || undone.digest !== repository.digest) continue;
    return {
      base: undone,
      line: ok(`${same}; the patch is applied there, and was taken off a copy`),
    };
  }
  const counts =
    files === repository.files
      ? 'their content differs'
      : `it has ${files} files, and that had ${repository.files}`;
  const cure = repository.commit
    ? `Give a clone that has the commit ${repository.commit}`
    : 'Give the tree as it was sent, uncommitted files included, with or without the patch';
  return {
    line: wrong(`the repository is not the one that the task worked on: ${counts}. ${cure}`),
  };
}
