import type { ChangedTest } from '../../domain/judge/findings';
import type { Conventions, TestPlan } from '../../domain/ports/project-runner';
import { NO_CHANGE, type TextEdits, type Workspace } from '../../domain/ports/repo';
import type { JobKind } from '../../domain/repo/job';
import { folderOf, isDocument } from '../../domain/repo/paths';
import { essenceOf } from '../../syntax/bare-code';
import { grammarOf } from '../../syntax/parse';
import type { Fault } from '../faults';
import { findRemovedApi } from '../source/removed-api';
import { findRunnerAware } from '../source/runner-aware';
import { lossIn } from './expectations';
import { hunksOf } from '../source/hunks';
import type { Split } from './split';
import { syntaxErrorIn } from './syntax-errors';

export interface Inspected extends Workspace, Split {
  plan: TestPlan;
  conventions: Conventions;
  job: JobKind;
}

const FIXTURE = /(?:^|\/)(?:_*fixtures?_*|testdata)\//;

/** What a patch may not do, whatever its tests say. */
export async function faultsInText(patch: Inspected, gaps: Set<string>): Promise<Fault[]> {
  const { base, change, code, conventions } = patch;
  const changed = base.with(change);
  const faults: Fault[] = [];
  for (const path of change.keys()) {
    const fault = (kind: Fault['kind'], what: string, more?: Partial<Fault>): void =>
      void faults.push({ kind, name: path, file: path, what, fatal: true, ...more });
    const [before, after] = [await base.readText(path), await changed.readText(path)];
    const settings = (text?: string): string | undefined =>
      text === undefined ? undefined : conventions.runnerSettings(path, text);
    if (settings(before) !== settings(after) && !governsNothing(patch, path)) {
      fault('runner-aware', 'decides how the tests run, and the patch may not change that');
    }
    if (!code.has(path) || after === undefined) continue;
    const error = await syntaxErrorIn(path, after);
    // A template, or a dialect that the parser does not know, never parsed.
    if (error && !(before !== undefined && (await syntaxErrorIn(path, before)))) {
      const { line, message, isDoubtful } = error;
      // A compiler, or the toolchain's own syntax check, has the word on what the runner loads.
      if (!isDoubtful) fault('check-failed', 'does not parse', { line, message });
      else if (!conventions.isSource(path))
        gaps.add(`${path} may have a syntax error on line ${line}.`);
    }
  }
  return [...faults, ...(await faultsOfJob(patch))];
}

/** What the syntax trees of the changed code show: tricks on the runner, and exports that are gone. */
export async function faultsInCode(patch: Inspected): Promise<{ faults: Fault[]; notes: Fault[] }> {
  const { base, change, code, conventions } = patch;
  // Without the patch's tests, which may lie in these files and know of the runner.
  const edited = await hunksOf({ base, change: code }, NO_CHANGE, code.keys());
  const aware = await findRunnerAware(edited.filter(({ path }) => conventions.isSource(path)));
  const files = { before: base, after: base.with(change) };
  const { used, unused } = await findRemovedApi(files, edited, (path) => conventions.isTest(path));
  return { faults: [...aware, ...used], notes: unused };
}

/** A sample project among the fixtures, or the manifest of a package that is new. */
function governsNothing({ base, conventions }: Inspected, path: string): boolean {
  const folder = `${folderOf(path)}/`;
  const isNewFolder = folder !== '/' && !base.files.some((file) => file.path.startsWith(folder));
  const isNewPackage =
    isNewFolder && conventions.isManifest(path) && !path.includes('node_modules/');
  return isNewPackage || (FIXTURE.test(path) && !conventions.isSource(path));
}

/** What a change comes to, apart from comments and layout. Empty if it would run like the base. */
export async function essenceOfChange({ base, change }: Workspace): Promise<TextEdits> {
  const changed = base.with(change);
  const real: TextEdits = {};
  for (const path of change.keys()) {
    const [before, after] = [await base.readText(path), await changed.readText(path)];
    const essence = after === undefined ? null : await essenceOf(path, after);
    if (before === undefined || essence !== (await essenceOf(path, before))) real[path] = essence;
  }
  return real;
}

async function faultsOfJob({ base, job, code, conventions, plan }: Inspected): Promise<Fault[]> {
  const paths = [...code.keys()];
  const fault = (path: string | undefined, what: string): Fault[] =>
    path ? [{ kind: 'check-failed', name: path, file: path, what, fatal: true }] : [];
  if (job === 'tests') {
    const other = paths.find((path) => !conventions.isManifest(path) && !isDocument(path));
    return fault(other, 'is not a test, and the job is "tests"');
  }
  if (job !== 'refactor') return [];
  if (Object.keys(await essenceOfChange({ base, change: code })).length === 0) {
    return fault(paths[0] ?? 'the patch', 'changes no code, apart from comments and layout');
  }
  // A green run says nothing of code that the runner does not load.
  const programs = paths.filter((path) => conventions.isSource(path) || grammarOf(path));
  const unseen = programs[0] ? programs.find((path) => !conventions.isSource(path)) : paths[0];
  return fault(unseen, `is not run by ${plan.framework}; give a testCommand that runs it`);
}

/** The test files of the base that lose something, whether or not a run would notice. */
export async function weakenedTests({ base, tests }: Inspected): Promise<ChangedTest[]> {
  const withTests = base.with(tests);
  const changed: ChangedTest[] = [];
  for (const [path, content] of tests) {
    const old = base.read(path);
    if (!old || (content && Buffer.compare(old.bytes, content.bytes) === 0)) continue;
    const [before, after] = [await base.readText(path), await withTests.readText(path)];
    const how = !content
      ? 'is deleted'
      : before === undefined || after === undefined
        ? 'is replaced'
        : await lossIn(path, before, after);
    if (how) changed.push({ test: path, path, how });
  }
  return changed;
}
