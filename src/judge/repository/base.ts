import { PermanentError } from '../../domain/errors';
import type { CheckRun, RepoTestCase, RepoTestRun } from '../../domain/ports/project-runner';
import { NO_CHANGE } from '../../domain/ports/repo';
import type { Targets } from '../../domain/repo/evidence';
import type { JobKind } from '../../domain/repo/job';
import { nameOf } from '../../domain/repo/paths';
import { clip, mentions } from '../../domain/repo/source-text';
import type { Fault } from '../faults';
import { namesOf, withStatus } from '../runs';
import { RunLog, type JudgedProject } from './run-log';

export interface Baseline {
  /** Its outcome is `time-limit` for a suite that is too slow to run whole. */
  run: RepoTestRun;
  /** Run for `make-pass` alone. */
  checks: CheckRun[];
  targets?: Targets;
  log: RunLog;
}

const ERROR_CHARACTERS = 1200;
const WHAT_TO_TRY =
  'Run it yourself in a fresh clone. If the project is tested another way, give testCommand (--test-command); if it lies in a subfolder, give the option directory.';
const MISSING_PACKAGE = /Cannot find (?:module|package) '[^./]|No module named '[^.']+'/;

/** Runs the base once. Throws, with the cure, if no patch could ever be proved on it. */
export async function runBase(
  project: JudgedProject,
  job: JobKind,
  request: string,
): Promise<Baseline> {
  const { base, plan, runner } = project;
  const log = new RunLog(project);
  const onBase = (only?: string[]): Promise<RepoTestRun> =>
    log.test({ step: 'base' }, { change: NO_CHANGE }, only);
  const conventions = await runner.conventions(base, plan);
  const inProject = (path: string): boolean =>
    !plan.directory || path.startsWith(`${plan.directory}/`);
  const testFiles = base.files
    .map(({ path }) => path)
    .filter((path) => inProject(path) && conventions.isTest(path) && conventions.isSource(path));

  let run = await onBase();
  const named = testFiles.filter((path) => mentions(request, nameOf(path))).sort();
  const scope = run.outcome === 'time-limit' && job === 'make-pass' && named[0] ? named : undefined;
  if (scope) run = await onBase(scope);
  const unfit = whyUnfit(run, job, testFiles.length > 0);
  if (unfit) {
    const said = run.broken[0]?.message ?? withStatus(run, 'failed')[0]?.message ?? run.problem;
    const error = said ? `\n${clip(said.trim(), ERROR_CHARACTERS)}` : '';
    throw new PermanentError(`${unfit} under \`${plan.command}\`. ${WHAT_TO_TRY}${error}`);
  }
  if (job === 'refactor' && run.outcome === 'finished' && !withStatus(run, 'passed')[0]) {
    throw new PermanentError(
      'no test passes on the base, so nothing could show that a refactoring is safe. Ask for tests first.',
    );
  }
  if (job !== 'make-pass') return { run, checks: [], log };

  const checks = await log.check(NO_CHANGE, plan.checks);
  const targets = { ...targetsOf(run, checks, request), scope };
  if (targets.tests.length + targets.files.length + (targets.checks?.length ?? 0) === 0) {
    throw new PermanentError(
      run.outcome === 'finished'
        ? `no test fails on the base under \`${plan.command}\`, and no check does. Give another testCommand, or the job "fix".`
        : `\`${plan.command}\` does not end in time on the base. Name the failing test's file in the request.`,
    );
  }
  return { run, checks, targets, log };
}

/** What the runner and the checks say of the targets. */
export function targetFaults({ run, checks, targets }: Baseline): Fault[] {
  const kind = 'still-red';
  return [
    ...run.broken
      .filter(({ file }) => targets?.files.includes(file))
      .map(({ file, message }): Fault => ({ kind, name: file, what: 'does not load', message })),
    ...run.cases
      .filter(({ name, status }) => status === 'failed' && targets?.tests.includes(name))
      .map(({ name, message }): Fault => ({ kind, name, what: 'fails', message })),
    ...checks
      .filter(({ name }) => targets?.checks?.includes(name))
      .map(({ command, output }): Fault => ({
        kind,
        name: command,
        what: 'fails',
        message: output,
      })),
  ];
}

function whyUnfit(run: RepoTestRun, job: JobKind, hasTestFiles: boolean): string | undefined {
  if (run.outcome === 'time-limit') return undefined;
  if (run.outcome !== 'finished')
    return hasTestFiles ? 'the tests do not finish on the base' : undefined;
  if (withStatus(run, 'passed').length > 0) return undefined;
  const fails = withStatus(run, 'failed').length > 0;
  // Failing is what make-pass is for, but no patch can supply a package.
  const lacksCode = run.broken.some(({ message }) => !MISSING_PACKAGE.test(message));
  if (job === 'make-pass' && (fails || lacksCode)) return undefined;
  if (fails) return 'no test passes on the base (to mend them, send the job "make-pass")';
  if (run.broken.length > 0) return 'no test file loads on the base';
  return hasTestFiles ? 'no test runs on the base' : undefined;
}

/** What a request names of the base's failures: tests, else files or checks. Failing that, all tests. */
export function targetsOf(base: RepoTestRun, checks: CheckRun[], request: string): Targets {
  const failed = withStatus(base, 'failed');
  const broken = base.broken.map(({ file }) => file);
  const red = checks.filter(({ passed }) => !passed);
  // A title such as "works" could be in the request by chance.
  const isTitled = ({ name }: RepoTestCase): boolean => {
    const title = name.split(/ > |::/).at(-1) ?? name;
    return /[\s_]|\w[A-Z]/.test(title)
      ? mentions(request, title)
      : ['"', "'", '`'].some((quote) => request.includes(quote + title + quote));
  };
  const isNamed = (file?: string): boolean => file !== undefined && mentions(request, nameOf(file));
  const askedFor = red.filter((check) => isAskedFor(check, request));
  const choices: [RepoTestCase[], string[], CheckRun[]][] = [
    [failed.filter(isTitled), broken.filter(isNamed), askedFor],
    [failed.filter(({ file }) => isNamed(file)), [], []],
    [failed, broken, []],
    [[], [], red],
  ];
  const [tests, files, chosen] = choices.find((choice) => choice.flat().length > 0) ?? [[], [], []];
  return { tests: namesOf(tests), files, checks: namesOf(chosen) };
}

const KINDS_OF_CHECK = [
  /\b(?:type|tsc|mypy|pyright)/i,
  /lint|\b(?:ruff|flake8|clippy|vet)\b/i,
  /\b(?:build|compil)/i,
];

function isAskedFor({ name, command }: CheckRun, request: string): boolean {
  const isOfKind = (kind: RegExp): boolean => kind.test(request) && kind.test(`${name} ${command}`);
  return mentions(request, command) || KINDS_OF_CHECK.some(isOfKind);
}
