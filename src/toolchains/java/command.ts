import type { Conventions } from '../../domain/ports/project-runner';
import { type ShellCall, enter, readCalls } from '../command-line';
import { INSIDE } from '../places';
import { pathsOf, someFile } from '../repo-files';
import { joinWords, quote, type Word } from '../shell-words';
import type { Setup, TestCommand } from '../toolchain';
import { classOf, declaresTests, hasTestName, isJvmCode } from './conventions';
import { readSurefire } from './report';

export interface MavenCall extends Pick<ShellCall, 'folder' | 'variables'> {
  options: Word[];
  goals: Word[];
}

/** Plugins that judge the sources are checks. Here they would keep the tests from running. */
export const SKIP_CHECKS =
  'rat checkstyle license spotless.check spotless.apply fmt formatter impsort pmd cpd spotbugs animal.sniffer forbiddenapis spring-javaformat enforcer'
    .split(' ')
    .map((plugin) => `-D${plugin}.skip=true`)
    .join(' ');

const TAKES_VALUE =
  /^-(?:[DPTbfls]|pl|rf|g?[st]|-(?:define|activate-profiles|threads|builder|file|log-file|projects|resume-from|(?:global-)?(?:settings|toolchains)))$/;
/** These would hide why a build ended, or reach for the network. */
const DROPPED = /^-(?:q|-quiet|l|-log-file|f[fn]|-fail-(?:fast|never)|U|-update-snapshots)$/;
const RUNS_TESTS = /^(?:test|package|integration-test|verify|install)$|surefire.*:test$/;
const KEEP_GOING =
  '-Dmaven.test.failure.ignore=true -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false';
const LONGEST_FILTER = 20_000;
const STARTED = '/tmp/started';

/** The wrapper would download a Maven, so the worker's stands in for it. */
function asMavenCall({ program, args, folder, variables }: ShellCall): MavenCall | undefined {
  if (!/^mvnw?$/.test(program)) return undefined;
  const call: MavenCall = { folder, variables, options: [], goals: [] };
  const words = [...args];
  for (let word = words.shift(); word; word = words.shift()) {
    const value = TAKES_VALUE.test(word.text) ? words.splice(0, 1) : [];
    if (!word.text.startsWith('-')) call.goals.push(word);
    else if (!DROPPED.test(word.text)) call.options.push(word, ...value);
  }
  return call;
}

export const mavenCallsIn = (directory: string, command: string): MavenCall[] =>
  readCalls(directory, command).flatMap((call) => asMavenCall(call) ?? []);

export const runsTests = (call?: MavenCall): boolean =>
  call?.goals.some(({ text }) => RUNS_TESTS.test(text)) ?? false;

export async function mavenTestCommand(
  setup: Setup,
  conventions: Conventions,
  only?: string[],
): Promise<TestCommand> {
  const calls = readCalls(setup.directory, setup.plan.command);
  const tests = pathsOf(setup.tested).filter((path) => conventions.isTest(path) && isJvmCode(path));
  const wanted = only && tests.filter((path) => only.includes(path));
  const filter =
    wanted && !/-D ?test=/.test(setup.plan.command) && (await filterFor(setup, wanted));
  const last = calls.findLastIndex((call) => runsTests(asMavenCall(call)));
  const lines = calls.slice(0, last + 1).map((written) => {
    const call = asMavenCall(written);
    if (!call) return written.script;
    const theirs = joinWords([...call.options, ...call.goals]);
    const ours = `${KEEP_GOING} ${SKIP_CHECKS} ${filter ? quote(filter) : ''}`;
    const mvn = `${joinWords(call.variables)} mvn -B -o --fail-at-end ${theirs} ${ours}`;
    return `${enter(call.folder)}\n${mvn} || status=$?`;
  });
  // A report that the repository holds, or that Maven copies as a resource, is not this run's.
  const collect = `find . -type f -name 'TEST-*.xml' -cnewer ${STARTED} ! -path '*classes/*' -exec cp --parents -t ${INSIDE.reports} {} +`;
  const script = [`touch ${STARTED}`, ...lines, enter('.'), collect, 'exit "${status:-0}"'];
  const expected = (filter ? wanted : tests).filter(hasTestName);
  return { script: script.join('\n'), read: (run) => readSurefire(setup, run, tests, expected) };
}

/** `-Dtest` overrides the POM's `includes`, so a test with a name of its own needs the whole suite. */
async function filterFor({ tested }: Setup, files: string[]): Promise<string | undefined> {
  const unusual = files.filter((path) => !hasTestName(path));
  if (await someFile(tested, unusual, declaresTests)) return undefined;
  const names = files.filter(hasTestName).map(classOf);
  const filter = `-Dtest=${[...new Set(names)].join(',') || 'NoTestIsWanted'}`;
  return filter.length < LONGEST_FILTER ? filter : undefined;
}
