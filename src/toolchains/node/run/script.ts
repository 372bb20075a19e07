import { join, posix } from 'node:path';
import { INSIDE } from '../../places';
import { nearest } from '../../repo-files';
import { readEvents } from '../../reports/events';
import { joinReports, readReportFile, type Report } from '../../reports/report';
import { joinWords, quote, type Word } from '../../shell-words';
import type { EndedRun, Setup, TestCommand } from '../../toolchain';
import { askForCoverage, RECORD_COVERAGE, withCoverage } from '../line-coverage/recording';
import { isScript, isTestByName } from '../file-names';
import { programFolders } from '../install/environment';
import { readManifest, scriptVariables } from '../manifest';
import { missingBuilds } from './builds';
import { commandOf, groupsOf, repeatedRuns } from './checks';
import { configurationOf } from './configuration';
import { narrowed } from './narrowing';
import { type NodeFramework, isTypeChecker, type FrameworkCall } from '../commands/programs';
import { readSteps, type NodeStep } from '../commands/steps';

interface Flags {
  /** Flags that would watch, stop at the first failure, rewrite snapshots or divert the report. */
  drop: RegExp;
  /** The same, where a value may follow as the next word. */
  dropWithValue?: RegExp;
  before?: string;
  after?: string;
  /** Also given while coverage is measured. */
  covering?: string;
  /** Takes a pattern for the titles of the tests to run. */
  choose?: string;
}

const { runner } = INSIDE;

const FLAGS: Record<NodeFramework, Flags> = {
  'node:test': {
    drop: /^--(?:watch|test-only|test-update-snapshots)$/,
    dropWithValue: /^--(?:test-reporter(?:-destination)?|(?:experimental-)?test-isolation)$/,
    before: `--require=${runner}/node-exit-guard.cjs --test-reporter=${runner}/node-reporter.cjs`,
    choose: '--test-name-pattern',
  },
  jest: {
    drop: /^(?:--|-u|-b|--(?:bail|watch|watchAll|updateSnapshot|update-snapshot|ci))$/,
    after: `--ci --bail=0 --watchman=false --passWithNoTests --reporters=${runner}/jest-reporter.cjs`,
    covering: `--testRunner=${runner}/jest-coverage.cjs`,
    choose: '--testNamePattern',
  },
  vitest: {
    drop: /^(?:--|-u|-w|--(?:run|watch|update|ui|passWithNoTests))$/,
    dropWithValue: /^--(?:reporter|bail)$/,
    after: `--run --bail=0 --passWithNoTests --reporter=${runner}/vitest-reporter.mjs`,
    choose: '--testNamePattern',
  },
  mocha: {
    drop: /^(?:--|-[bwp]|--(?:bail|watch|parallel|fail-zero))$/,
    dropWithValue: /^(?:-R|--reporter)$/,
    after: `--require ${runner}/mocha-hooks.cjs`,
    choose: '--grep',
  },
  ava: { drop: /^(?:-[wu]|--(?:watch|update-snapshots|fail-fast))$/ },
};

const FOCUS = /^[ \t]*(?:(?:it|test|describe|suite)(?:\.\w+)?\.only\b|f(?:it|describe)[(.])/m;
const TYPE_ERROR = /^([^\s(][^(\n]*)\(\d+,\d+\): error TS\d+:.*(?:\n {2}.*)*/gm;
/** More would not fit in a command line, and would save little. */
const MOST_NAMED = 400;
const ONLY_FILE = '/tmp/sparc-only.json';

/** The flags that leave out the other tests, for a run that wants some `alone`. */
function choosing({ alone, coverTests = [] }: Setup, framework: NodeFramework): string {
  if (!alone) return '';
  const paths = coverTests.map((name) =>
    name
      .replace(/ #\d+$/, '')
      .split(' > ')
      .slice(1),
  );
  if (framework === 'ava') return paths.map((it) => quote(`--match=${it.join(' > ')}`)).join(' ');
  const titles = paths.flatMap((it) => it.slice(-1));
  const escaped = [...new Set(titles)].map((title) =>
    title.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'),
  );
  return quote(`${FLAGS[framework].choose}=(?:${escaped.join('|')})$`);
}

function runnerLine(
  { framework, wrappers, program }: FrameworkCall,
  args: Word[],
  isCovered: boolean,
  chosen: string,
): string {
  const { drop, dropWithValue, before = '', after = '', covering = '' } = FLAGS[framework];
  const isKept = ({ text }: Word, at: number): boolean => {
    const [flag = ''] = text.split('=');
    const previous = args[at - 1]?.text ?? '';
    if (drop.test(flag) || dropWithValue?.test(flag) || dropWithValue?.test(previous)) return false;
    if (framework === 'vitest' && at === 0) return !/^(?:watch|dev)$/.test(text);
    if (drop.test(previous) && /^(?:true|false)$/.test(text)) return false;
    return !(/^(?:-b|--bail)$/.test(previous) && /^\d+$/.test(text));
  };
  const start = framework === 'ava' ? `node ${runner}/ava.cjs` : joinWords(program);
  // nyc would rewrite the code and leave no source map.
  const around = wrappers.map(({ raw, text }) =>
    isCovered && /(?:^|\/)nyc$/.test(text) ? `${raw} --instrument=false` : raw,
  );
  const flags = [before, joinWords(args.filter(isKept)), after, isCovered ? covering : ''];
  // Node reads no flags after a file's name.
  flags.splice(framework === 'node:test' ? 0 : flags.length, 0, chosen);
  return [...around, start, ...flags].join(' ');
}

/** Our hooks need mocha to run in one process, once. Old versions do not know these flags. */
async function modesToLeave(
  { base }: Setup,
  folder: string,
  call: FrameworkCall,
): Promise<string[]> {
  const settings = call.framework === 'mocha' ? await configurationOf(base, folder, call) : [];
  return settings.flatMap(({ key }) => (/^(?:parallel|watch)$/.test(key) ? `--no-${key}` : []));
}

/** The steps that a run of the tests needs: the runners, and what prepares for them. */
async function stepsToRun(setup: Setup): Promise<NodeStep[]> {
  const { base, directory, plan } = setup;
  const steps = await readSteps(base, directory, plan.command);
  const repeats = await repeatedRuns(base, steps);
  const checked = new Set<NodeStep>();
  for (const group of groupsOf(steps, (step) => !!step.runner && !repeats.has(step))) {
    if (!group.steps.some((step) => repeats.has(step))) continue;
    const command = await commandOf(setup, group.steps);
    const isChecked = plan.checks.some((check) => command.endsWith(check.command));
    for (const step of isChecked ? group.steps : []) checked.add(step);
  }
  const kept = steps.filter((step) => step.role !== 'check' && !checked.has(step));
  const needed = kept.slice(0, kept.findLastIndex(({ runner: call }) => call) + 1);
  return [...(await missingBuilds(base, needed)), ...needed];
}

/** Shell that gives a step the folder and the variables that its package manager would. */
async function surroundings(
  { tested, plan }: Setup,
  { folder, scripts, prelude }: NodeStep,
): Promise<string[]> {
  const home = scripts.at(-1)?.folder ?? nearest(tested, folder, ['package.json']) ?? '.';
  const manifest = (await readManifest(tested, home)) ?? {};
  const variables = {
    ...scriptVariables(manifest, posix.join(INSIDE.repo, home)),
    npm_lifecycle_event: scripts.at(-1)?.name ?? '',
    npm_node_execpath: process.execPath,
    INIT_CWD: posix.join(INSIDE.repo, plan.directory ?? ''),
  };
  return [
    `cd ${quote(posix.join(INSIDE.repo, folder))} || exit`,
    `PATH=${quote(programFolders(home).join(':'))}:$PATH`,
    ...Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}`),
    ...prelude,
  ];
}

export async function testCommand(setup: Setup, only?: string[]): Promise<TestCommand> {
  const steps = await stepsToRun(setup);
  const present = only?.filter((path) => setup.tested.read(path));
  const wanted = present && present.length <= MOST_NAMED ? present : undefined;
  const isBuilt = steps.some(({ role }) => role === 'build');
  const isCovered = setup.cover?.some(isScript) ?? false;
  const lines = isCovered ? [askForCoverage(setup)] : [];
  const reports: string[] = [];
  const compilers: { log: string; folder: string }[] = [];
  if (wanted) {
    const list = JSON.stringify(wanted.map((path) => posix.join(INSIDE.repo, path)));
    lines.push(`printf %s ${quote(list)} >${ONLY_FILE}; export SPARC_ONLY=${ONLY_FILE}`);
  }
  for (const [at, step] of steps.entries()) {
    const { runner: call, folder, role, words } = step;
    const enter = await surroundings(setup, step);
    const inSubshell = (...rest: string[]): string => `(\n${[...enter, ...rest].join('\n')}\n)`;
    if (call) {
      const args = wanted ? narrowed(setup.tested, folder, call, wanted, isBuilt) : call.args;
      if (!args) continue;
      const modes = await modesToLeave(setup, folder, call);
      const line = [
        runnerLine(call, args, isCovered, choosing(setup, call.framework)),
        ...modes,
      ].join(' ');
      if (isCovered) enter.push(RECORD_COVERAGE);
      reports.push(`${at}.jsonl`);
      lines.push(inSubshell(`export SPARC_REPORT=${INSIDE.reports}/${at}.jsonl`, line));
    } else if (isTypeChecker(step.call)) {
      // The compiler writes its output in spite of type errors, so the other files' tests can run.
      compilers.push({ log: `${at}.log`, folder });
      const log = `${INSIDE.reports}/${at}.log`;
      lines.push(`${inSubshell(joinWords(words))} >${log} || cat ${log}`);
    } else {
      const stops = role === 'build' && step.mustSucceed;
      lines.push(`${inSubshell(joinWords(words))}${stops ? ' || exit' : ''}`);
    }
  }

  const read = async (run: EndedRun): Promise<Report> => {
    const textOf = (name: string): Promise<string> =>
      readReportFile(join(run.reports, name), setup.settings.outputLimitBytes);
    const texts = await Promise.all(reports.map(textOf));
    // node:test runs every file in a folder named test, helpers included.
    const report = joinReports(texts.map((text) => readEvents(text, isTestByName)));
    for (const { log, folder } of compilers)
      report.broken.unshift(...typeErrors(await textOf(log), folder));
    report.broken.push(...(await focusedFiles(setup, report)));
    const ended = report.ended || reports.length === 0;
    if (!isCovered || !report.ended) return { ...report, ended };
    return withCoverage(
      report,
      setup,
      run,
      steps.some((step) => !step.runner),
    );
  };
  return { script: reports.length > 0 ? lines.join('\n') : ':', read };
}

function typeErrors(printed: string, folder: string): Report['broken'] {
  const byFile = new Map<string, string>();
  for (const [error, path = ''] of printed.matchAll(TYPE_ERROR)) {
    const file = posix.join(folder, path);
    byFile.set(file, `${byFile.get(file) ?? ''}${error}\n`);
  }
  return [...byFile].map(([file, message]) => ({ file, message }));
}

/** With `.only`, a runner passes over the file's other tests. AVA does not even list them. */
async function focusedFiles({ tested, plan }: Setup, { cases }: Report): Promise<Report['broken']> {
  const suspects = cases.filter(({ status }) => status === 'skipped' || plan.framework === 'ava');
  const broken: Report['broken'] = [];
  for (const file of new Set(suspects.flatMap((one) => one.file ?? []).filter(isScript))) {
    if (!FOCUS.test((await tested.readText(file)) ?? '')) continue;
    broken.push({ file, message: 'This file uses .only, so its other tests did not run.' });
  }
  return broken;
}
