import type { RepoTestCase, RepoTestRun } from '../domain/ports/project-runner';
import type { NamedTest, Scope, Subject } from './subject';

export const byName = ({ cases }: RepoTestRun): Map<string, RepoTestCase> =>
  new Map(cases.map((test) => [test.name, test]));

export const withStatus = (
  { cases }: RepoTestRun,
  status: RepoTestCase['status'],
): RepoTestCase[] => cases.filter((test) => test.status === status);

export const namesOf = (tests: NamedTest[]): string[] => tests.map(({ name }) => name);

export const passingIn = (run: RepoTestRun): Set<string> =>
  new Set(namesOf(withStatus(run, 'passed')));

export const brokenIn = ({ broken }: RepoTestRun): Set<string> =>
  new Set(broken.map(({ file }) => file));

/** The tests that fail, and the files that do not load. */
export const failuresIn = (run: RepoTestRun): string[] => [
  ...new Set([...namesOf(withStatus(run, 'failed')), ...brokenIn(run)]),
];

/** The smallest scope that holds these tests. */
export function scopeOf(tests: NamedTest[]): Scope {
  const files = tests.flatMap(({ file }) => file ?? []);
  return files.length === tests.length ? [...new Set(files)].sort() : undefined;
}

/** The cases of `run` that `other` has no name for, by file. */
function strangers(run: RepoTestRun, other: RepoTestRun): Map<string, RepoTestCase[]> {
  const known = byName(other);
  const found = new Map<string, RepoTestCase[]>();
  for (const test of run.cases) {
    if (known.has(test.name) || test.file === undefined) continue;
    const ofFile = found.get(test.file) ?? [];
    found.set(test.file, ofFile);
    ofFile.push(test);
  }
  return found;
}

/**
 * Gives a run's tests the names that they have in `reference`. A name can hold a random value or the
 * time. So in a file whose bytes are the same in both, as many new names as lost ones pair up in order.
 */
export function alignNames(
  run: RepoTestRun,
  reference: RepoTestRun,
  editedFiles: ReadonlySet<string> = new Set(),
): RepoTestRun {
  const lost = strangers(reference, run);
  const names = new Map<RepoTestCase, string>();
  for (const [file, gained] of strangers(run, reference)) {
    const before = lost.get(file);
    if (editedFiles.has(file) || before?.length !== gained.length) continue;
    gained.forEach((test, at) => names.set(test, before[at]?.name ?? test.name));
  }
  if (names.size === 0) return run;
  return { ...run, cases: run.cases.map((it) => ({ ...it, name: names.get(it) ?? it.name })) };
}

/** Whether the run of these files was the whole suite anyway, as in a project with one test file. */
export async function ranWhole(subject: Pick<Subject, 'run'>, only: Scope): Promise<boolean> {
  if (!only) return true;
  const [base, run] = [await subject.run('base'), await subject.run('green', only)];
  const seen = byName(run);
  const isWhole = passingIn(base).size > 0 && base.broken.length === 0;
  return isWhole && withStatus(base, 'passed').every(({ name }) => seen.has(name));
}
