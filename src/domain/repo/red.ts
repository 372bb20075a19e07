import type { Repo, RepoChanges, RepoTestRun } from '../ports/repo';
import { describeFault, namesWith, newCases, newlyBroken, regressions, type Goal } from './gates';
import { dialectOf } from './paths';
import { escapeRegExp, oneLine } from './source-text';
import { stubsFor } from './stubs';

export interface RedResult {
  goal: Goal;
  /** Why the tests cannot be used. */
  problem?: string;
  /** How this red falls short of an assertion that failed. */
  gap?: string;
}

export interface RedProof extends RedResult {
  runs: { run: RepoTestRun; stubs: RepoChanges }[];
}

const GO_ERROR = /^\S*\.go:\d+:\d+: (.*)$/gm;
const GO_MISSING = /^undefined: |has no field or method|^unknown field |^too many errors/;
const UNDEFINED_NAME = /([\w$]+)'? is not defined/;

/** A stub would need the types of its signature, so in Go the compiler's word has to do. */
function lacksOnlyNames(message: string): boolean {
  const errors = [...message.matchAll(GO_ERROR)].map(([, error = '']) => error);
  return errors.length > 0 && errors.every((error) => GO_MISSING.test(error));
}

/** A name that the tests call and never import or define: no patch should have to supply it. */
function forgottenName(message: string, source: string): string | undefined {
  const name = UNDEFINED_NAME.exec(message)?.[1];
  if (!name) return undefined;
  const uses = [...source.matchAll(new RegExp(`(?<![\\w$.'"])${escapeRegExp(name)}\\b(.?)`, 'g'))];
  const isDeclared = new RegExp(`(?:function|def|class) ${escapeRegExp(name)}\\b`).test(source);
  const isOnlyUsed = uses.length > 0 && uses.every(([, next]) => next === '(' || next === '.');
  return isOnlyUsed && !isDeclared ? name : undefined;
}

/** Judges a run of the base with new tests. Whether any of them has to fail is the caller's affair. */
export function judgeNewTests(base: RepoTestRun, run: RepoTestRun, tests: RepoChanges): RedResult {
  const added = newCases(base, run);
  const goal: Goal = {
    tests: added.map(({ name }) => name),
    counted: namesWith(added, 'failed'),
    files: [],
    open: false,
  };
  const refuse = (problem: string): RedResult => ({ goal, problem });

  // A suite that always ran close to the limit shows nothing by passing it.
  const hangs = run.outcome === 'time-limit' && run.durationMs > 2 * base.durationMs;
  if (hangs || run.outcome === 'memory-limit') {
    const gap = `On the base the new tests ran into the ${run.outcome}, so none was seen to fail by itself.`;
    return { goal: { tests: [], counted: [], files: [], open: true }, gap };
  }
  if (run.outcome !== 'finished') {
    return refuse(`the tests did not run: ${oneLine(run.problem ?? run.outcome)}`);
  }

  const isGo = Object.keys(tests).some((path) => dialectOf(path) === 'go');
  const broken = newlyBroken(base, run);
  if (broken[0]) {
    if (isGo && broken.every(({ message }) => lacksOnlyNames(message))) {
      const gap =
        'On the base the new tests do not compile, for lack of the new names, so no assertion was seen to fail.';
      return { goal: { ...goal, open: true }, gap };
    }
    return refuse(`${broken[0].file} does not load: ${oneLine(broken[0].message)}`);
  }

  // A panic ends its package and hides the tests after it, which green still has to show.
  const panics = isGo && added.some(({ message }) => message?.includes('panic: '));
  const reported = new Set(run.cases.map(({ name }) => name));
  const lost = regressions(base, run).find(({ name }) => !panics || reported.has(name));
  if (lost) return refuse(`with them, ${describeFault(lost)}`);
  const [skipped] = namesWith(added, 'skipped');
  if (skipped) return refuse(`the test "${oneLine(skipped)}" is skipped`);
  if (added.length === 0) return refuse('the test command ran no new test');
  const source = Object.values(tests).join('\n');
  const forgotten = added.map(({ message }) => forgottenName(message ?? '', source)).find(Boolean);
  return forgotten ? refuse(`the tests use ${forgotten} without importing it`) : { goal };
}

export const isRed = ({ counted, open }: Goal): boolean => counted.length > 0 || open;

/**
 * Runs new tests on the base. A file that does not load is not red. If it imports what does not
 * exist yet, it runs again on empty stand-ins, where its assertions have to fail by themselves.
 */
export async function runNewTests(
  repo: Pick<Repo, 'files' | 'readText'>,
  base: RepoTestRun,
  tests: RepoChanges,
  run: (changes: RepoChanges) => Promise<RepoTestRun>,
): Promise<RedProof> {
  const first = await run(tests);
  const runs = [{ run: first, stubs: {} }];
  const errors = newlyBroken(base, first).map(({ message }) => message);
  const stubs = errors.length > 0 ? await stubsFor(repo, tests, errors.join('\n')) : {};
  if (Object.keys(stubs).length === 0) return { ...judgeNewTests(base, first, tests), runs };
  const second = await run({ ...stubs, ...tests });
  return { ...judgeNewTests(base, second, tests), runs: [...runs, { run: second, stubs }] };
}
