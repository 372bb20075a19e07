import { posix } from 'node:path';
import { type ShellCall, enter, moveTo, readCalls } from '../command-line';
import { INSIDE } from '../places';
import { isIn, pathsOf } from '../repo-files';
import { joinReports, readReportFile } from '../reports/report';
import { joinWords, literal, type Word } from '../shell-words';
import type { Setup, TestCommand } from '../toolchain';
import { goCoverage } from './coverage';
import { readGoEvents } from './events';
import { isTestFile, type GoModule, moduleOf, modulesIn, testsIn } from './modules';

export interface GoTest extends Pick<ShellCall, 'folder' | 'variables'> {
  flags: Word[];
  packages: Word[];
  /** `-args` and all that follows it. */
  rest: Word[];
}

/** These would stop at the first failure, reuse a result or divert the report. */
const DROPPED = /^(?:json|v|failfast|count|exec)$/;
// From `go help build` and `go help testflag`.
const TAKES_VALUE =
  /^(?:C|o|p|\w+flags|bench|benchtime|\w+profile|\w+rate|buildmode|compiler|count|covermode|coverpkg|cpu|exec|fuzz|fuzz\w*time|installsuffix|list|mod|modfile|mutexprofilefraction|outputdir|overlay|parallel|pgo|pkgdir|run|shuffle|skip|tags|timeout|toolexec|trace|vet)$/;
const LONGEST_FILTER = 20_000;
const OUR_FLAGS = `-json -count=1 -exec 'node ${INSIDE.runner}/go-exec.cjs'`;

export function asGoTest({ program, args, folder, variables }: ShellCall): GoTest | undefined {
  if (program !== 'go') return undefined;
  const test: GoTest = { folder, variables, flags: [], packages: [], rest: [] };
  const words = [...args];
  for (let word = words.shift(); word; word = words.shift()) {
    const [, name, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word.text) ?? [];
    const next = name && value === undefined && TAKES_VALUE.test(name) ? words.splice(0, 1) : [];
    if (!name) test.packages.push(word);
    else if (name === 'args') test.rest = [word, ...words.splice(0)];
    else if (name === 'C') test.folder = moveTo(folder, value ?? next[0]?.text ?? '.');
    else if (!DROPPED.test(name)) test.flags.push(word, ...next);
  }
  return test.packages.shift()?.text === 'test' ? test : undefined;
}

export const goTestsIn = (directory: string, command: string): GoTest[] =>
  readCalls(directory, command).flatMap((call) => asGoTest(call) ?? []);

export function goTestLine(
  { folder, variables, flags, packages, rest }: GoTest,
  ourFlags: string,
): string {
  const theirs = joinWords([...packages, ...flags, ...rest]);
  return `${enter(folder)}\n${joinWords(variables)} go test ${ourFlags} ${theirs}`;
}

const isGoFile = ({ text }: Word): boolean => text.endsWith('.go');

/** The project's own flags for coverage would overrule ours. */
function withoutCoverage(test: GoTest): GoTest {
  const isDropped = (word: Word, at: number): boolean =>
    /^--?cover/.test(word.text) ||
    /^--?cover(?:mode|pkg|profile)$/.test(test.flags[at - 1]?.text ?? '');
  return { ...test, flags: test.flags.filter((word, at) => !isDropped(word, at)) };
}

export async function goTestCommand(setup: Setup, only?: string[]): Promise<TestCommand> {
  const { directory, plan, tested, settings } = setup;
  const calls = readCalls(directory, plan.command);
  const modules = await modulesIn(tested);
  const present = new Set(pathsOf(tested));
  const wanted = only?.filter((path) => isTestFile(path) && present.has(path));
  // Files that are named one by one make a package with no import path.
  const namesFiles = calls.some((call) => asGoTest(call)?.packages.some(isGoFile));
  const coverage = namesFiles ? undefined : await goCoverage(setup);
  const lines: string[] = [];
  const streams: string[] = [];
  for (const call of calls.slice(0, calls.findLastIndex(asGoTest) + 1)) {
    const whole = asGoTest(call);
    const test = whole && wanted ? await narrow(setup, modules, whole, wanted) : whole;
    if (!whole) lines.push(call.script);
    if (!test) continue;
    streams.push(`${streams.length}.jsonl`);
    const line = coverage
      ? goTestLine(withoutCoverage(test), `${OUR_FLAGS} ${coverage.flags}`)
      : goTestLine(test, OUR_FLAGS);
    lines.push(`${line} >${INSIDE.reports}/${streams.at(-1)}`);
  }
  return {
    script: lines.join('\n'),
    mounts: coverage?.mounts,
    async read({ exit, reports }) {
      if (streams.length === 0) return { ended: true, cases: [], broken: [] };
      const read = streams.map(async (name) => {
        const text = await readReportFile(posix.join(reports, name), settings.outputLimitBytes);
        return readGoEvents(text, exit.stderr, tested);
      });
      const report = joinReports(await Promise.all(read));
      return coverage ? coverage.add(report, reports) : report;
    },
  };
}

/** The call for those of `files` that it would run. Undefined if it would run none. */
async function narrow(
  { tested }: Setup,
  modules: GoModule[],
  test: GoTest,
  files: string[],
): Promise<GoTest | undefined> {
  const patterns = test.packages.length > 0 ? test.packages : [literal('.')];
  const isFolder = ({ text }: Word): boolean =>
    /^\.\.?(?:\/[\w.-]*)*$/.test(text) && !/\.go$|\.\.\..|[^/]\.\.\.$/.test(text);
  if (!patterns.every(isFolder)) return test;
  const matches = (path: string, { text }: Word): boolean => {
    const top = moveTo(test.folder, text.replace(/\/\.\.\.$/, ''));
    if (!text.endsWith('/...')) return posix.dirname(path) === top;
    const module = moduleOf(modules, `${top}/`);
    return isIn(top, path) && (!module || module === moduleOf(modules, path));
  };
  const chosen = files.filter((path) => patterns.some((pattern) => matches(path, pattern)));
  if (chosen.length === 0) return undefined;

  const folders = new Set(chosen.map((path) => posix.dirname(path)));
  const packages = [...folders].map((at) =>
    literal(`./${posix.relative(`/${test.folder}`, `/${at}`)}`),
  );
  const declared = await Promise.all(
    chosen.map(async (path) => testsIn((await tested.readText(path)) ?? '')),
  );
  const names = `^(${[...new Set(declared.flat())].join('|')})$`;
  // A file with no test of its own may hold the methods of a suite that another file starts.
  const canFilter =
    declared.every((tests) => tests.length > 0) &&
    names.length < LONGEST_FILTER &&
    !test.flags.some(({ text }) => /^--?(?:test\.)?run\b/.test(text));
  const flags = canFilter ? [literal(`-run=${names}`), ...test.flags] : test.flags;
  return { ...test, packages, flags };
}
