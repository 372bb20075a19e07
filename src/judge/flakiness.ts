import type { RepoTestRun } from '../domain/ports/project-runner';
import { alignNames, passingIn, scopeOf } from './runs';
import type { NamedTest, Scope, Side, Subject } from './subject';

/** A run, and what it was a run of. */
export interface Seen {
  side: Side;
  only: Scope;
  run: RepoTestRun;
}

/** For each test, whether it passed in each repeat. Stops once `isSettled` holds for all. */
async function repeat(
  subject: Subject,
  { side, only, run }: Seen,
  tests: NamedTest[],
  isSettled: (name: string, results: Set<boolean>) => boolean,
): Promise<Map<string, Set<boolean>>> {
  const results = new Map(tests.map(({ name }) => [name, new Set<boolean>()]));
  const passedFirst = passingIn(run);
  const allPassed = tests.every(({ name }) => passedFirst.has(name));
  const isDone = (): boolean => [...results].every(([name, seen]) => isSettled(name, seen));
  for (let attempt = 1, last = run; attempt <= subject.reruns(side, last) && !isDone(); attempt++) {
    last = await subject.run(side, only, attempt, allPassed ? tests : undefined);
    const passing = passingIn(alignNames(last, run));
    for (const [name, seen] of results) seen.add(passing.has(name));
  }
  return results;
}

/**
 * Runs tests again on the same code, and names those whose result varies. A test that fails among
 * all the others and passes alone is not flaky: the patch may leave state behind that breaks it.
 */
export async function flakyAmong(
  subject: Subject,
  first: Seen,
  tests: NamedTest[],
): Promise<string[]> {
  const passedFirst = passingIn(first.run);
  const differs = (name: string, seen: Set<boolean>): boolean => seen.has(!passedFirst.has(name));
  const flaky: string[] = [];
  let doubtful = tests;

  const ownFiles = first.only ? undefined : scopeOf(tests);
  if (ownFiles) {
    const varies = (_: string, seen: Set<boolean>): boolean => seen.size > 1;
    const alone = await repeat(subject, { ...first, only: ownFiles }, tests, varies);
    doubtful = tests.filter(({ name }) => {
      const seen = alone.get(name) ?? new Set();
      if (varies(name, seen)) flaky.push(name);
      return !varies(name, seen) && differs(name, seen);
    });
  }
  for (const [name, seen] of await repeat(subject, first, doubtful, differs)) {
    if (differs(name, seen)) flaky.push(name);
  }
  return flaky;
}
