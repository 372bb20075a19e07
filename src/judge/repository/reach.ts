import { posix } from 'node:path';
import { PermanentError, refusalOf } from '../../domain/errors';
import type { Coverage } from '../../domain/ports/project-runner';
import { someOf } from '../../domain/repo/report';
import type { Fault } from '../faults';
import { namesOf, passingIn, scopeOf } from '../runs';
import type { NamedTest, Reach } from '../subject';
import type { ChangedCode } from './changed-code';
import type { RepositoryRuns } from './covered-runs';

const PROSE =
  /(?:^|\/)(?:(?:readme|change(?:s|log)|history|news|authors|contribut\w+|licen[cs]e)(?:\.(?:md|rst|txt|adoc))?|(?:docs?|\.changeset|changes|changelog\.d)\/.*\.(?:mdx?|rst|txt|adoc))$|^[^/]+\.md$/i;

/** Which of the tests that went from red to green run none of the changed code, and what no test runs. */
export async function findReach(subject: RepositoryRuns, counted: NamedTest[]): Promise<Reach> {
  const code = await subject.covered.changedCode();
  const hollow = counted.length > 0 ? await hollowAmong(subject, code, counted) : [];
  return { hollow: hollow.map(asHollow), unreached: await unreachedIn(subject, code) };
}

const asHollow = ({ name, file }: NamedTest): Fault => ({
  kind: 'hollow-test',
  name,
  file,
  what: 'passes without running any of the changed code, so it does not show that the patch works',
});

function runsChange(code: ChangedCode[], ran: Coverage['ran'] = {}): boolean {
  return code.some(({ path, functions }) => {
    const lines = new Set(ran[path]);
    return functions.flat().some((line) => lines.has(line));
  });
}

/** A false alarm is worse than a miss, so a test is hollow only where nothing else explains it. */
async function hollowAmong(
  subject: RepositoryRuns,
  code: ChangedCode[],
  counted: NamedTest[],
): Promise<NamedTest[]> {
  const { covered, gaps } = subject;
  const coverage = await covered.ofCounted(counted);
  const idle = counted.filter(({ name }) => !runsChange(code, coverage?.byTest?.[name]));
  if (idle.length === 0) return [];
  const cannotTell = (tests: NamedTest[], why: string): [] => {
    gaps.add(
      `Whether the changed code is run by ${someOf(namesOf(tests))} was not measured: ${why}.`,
    );
    return [];
  };

  const data = await changedData(subject, code, idle);
  if (data.length > 0 && !(await passWithout(subject, data, idle))) {
    return cannotTell(idle, `coverage cannot show what uses ${someOf(data)}`);
  }
  if (!coverage) return cannotTell(idle, 'this run of the tests gave no coverage');
  const hidden = code.filter((file) => hidesChange(file, coverage)).map(({ path }) => path);
  if (hidden.length > 0) {
    return cannotTell(
      idle,
      `a test can see a change to ${someOf(hidden)} that coverage does not show`,
    );
  }
  const isMeasured = ({ name }: NamedTest, { byTest }: Coverage): boolean =>
    Boolean(byTest?.[name]);
  const unmeasured = idle.filter((test) => !isMeasured(test, coverage));
  if (unmeasured.length > 0) cannotTell(unmeasured, 'coverage could not follow all that ran');
  const suspects = idle.filter((test) => isMeasured(test, coverage));
  if (suspects.length === 0 || !runsChange(code, coverage.ran)) return suspects;

  // Another test ran the code, and may have left its result in a cache or a variable.
  const alone = await covered.ofAlone(suspects);
  if (!alone || !suspects.every((test) => isMeasured(test, alone))) {
    return cannotTell(suspects, 'it may rest on what an earlier test ran');
  }
  return suspects.some(({ name }) => runsChange(code, alone.byTest?.[name])) ? [] : suspects;
}

/** The changed files that are no code that we can read, but for prose that these tests do not name. */
async function changedData(
  { patch }: RepositoryRuns,
  code: ChangedCode[],
  tests: NamedTest[],
): Promise<string[]> {
  const changed = patch.base.with(patch.change);
  const files = new Set(tests.flatMap(({ file }) => file ?? []));
  const texts = await Promise.all([...files].map((file) => changed.readText(file)));
  const isNamed = (path: string): boolean => texts.some((it) => it?.includes(posix.basename(path)));
  const read = new Set(code.map(({ path }) => path));
  return [...patch.code.keys()].filter((it) => !read.has(it) && (!PROSE.test(it) || isNamed(it)));
}

/** If they do, those files are not what the tests saw: a version that is raised, for one. */
async function passWithout(
  { patch, log }: RepositoryRuns,
  paths: string[],
  tests: NamedTest[],
): Promise<boolean> {
  if (paths.length === patch.code.size) return false;
  const rest = new Map([...patch.change].filter(([path]) => !paths.includes(path)));
  const run = await log.trial(rest, scopeOf(tests)).catch(refusalOf);
  if (run instanceof PermanentError) return false;
  const passing = passingIn(run);
  return tests.every(({ name }) => passing.has(name));
}

/** Whether the file has a change that a test could see without leaving a trace in coverage. */
function hidesChange(file: ChangedCode, { ran, missed, unloaded }: Coverage): boolean {
  const { path, functions, showsOnLoad, changesTypes } = file;
  if (changesTypes || !(path in ran || path in missed)) return true;
  if (unloaded?.includes(path)) return false;
  const known = new Set([...(ran[path] ?? []), ...(missed[path] ?? [])]);
  return showsOnLoad || (path in missed && functions.some((it) => !it.some((at) => known.has(at))));
}

async function unreachedIn(subject: RepositoryRuns, code: ChangedCode[]): Promise<Fault[]> {
  const { covered, gaps } = subject;
  const isOpen = (file: ChangedCode): boolean => covered.unseenIn(file).flat().length > 0;
  if (!code.some(isOpen)) return [];
  const coverage = await covered.ofSuite();
  // Where the suite is too slow to be run whole, another test file may run any line.
  const missed = (await subject.wholeSuite()) ? {} : (coverage?.missed ?? {});
  const unknown = code.filter((file) => isOpen(file) && !missed[file.path]).map(({ path }) => path);
  if (unknown.length > 0) {
    gaps.add(`Whether a test runs every changed line of ${someOf(unknown)} was not measured.`);
  }
  return code.flatMap((file) => {
    const { path, hunks } = file;
    const never = new Set(missed[path]);
    const unseen = new Set(covered.unseenIn(file).flat());
    const ran = new Set(covered.kept.flatMap((run) => run.coverage?.ran[path] ?? []));
    const ranges = hunks.flatMap((lines) =>
      rangesOf(
        lines.filter((it) => ran.has(it) || never.has(it)),
        (it) => unseen.has(it),
      ),
    );
    return ranges.map(([line, endLine]): Fault => ({
      kind: 'unreached',
      name: line === endLine ? `${path}:${line}` : `${path}:${line}-${endLine}`,
      file: path,
      line,
      endLine,
      what: 'is changed, and no test runs it',
    }));
  });
}

/** The first and last of each row of chosen lines. */
function rangesOf(lines: number[], isChosen: (line: number) => boolean): [number, number][] {
  const ranges: [number, number][] = [];
  let open: [number, number] | undefined;
  for (const line of lines) {
    if (!isChosen(line)) open = undefined;
    else if (open) open[1] = line;
    else ranges.push((open = [line, line]));
  }
  return ranges;
}
