import { posix } from 'node:path';
import type { Check } from '../../../domain/ports/project-runner';
import type { Files } from '../../../domain/ports/repo';
import { nearest, upwards } from '../../repo-files';
import { joinWords, quote } from '../../shell-words';
import type { Project } from '../../toolchain';
import { dependenciesOf, readManifest, scriptOf } from '../manifest';
import { configurationOf, filesNamedBy, TEST_GLOBS, TEST_PATTERNS } from './configuration';
import { isRealScript } from './detect';
import { isHousekeeping, isTypeChecker, nameOf } from '../commands/programs';
import { type PackageScript, type NodeStep, stepsOfScript, testFolderOf } from '../commands/steps';

/** Of each list, the first script that the project has is a check. */
const CHECK_SCRIPTS = [
  [
    'typecheck',
    'type-check',
    'check-types',
    'check:types',
    'types:check',
    'test:types',
    'lint:types',
    'tsc',
  ],
  ['lint', 'test:lint', 'lint:check', 'eslint'],
  ['format:check', 'check:format', 'fmt:check', 'prettier:check'],
  ['build'],
];
const COVERAGE_FLOOR = /check-?coverage["']?(?!\W{1,3}false)|--100\b/i;
const COVERAGE_FILES = [
  '.nycrc',
  '.nycrc.json',
  '.nycrc.yml',
  '.nycrc.yaml',
  'nyc.config.js',
  '.c8rc',
  '.c8rc.json',
];

/** The steps of a script that follow one another and make sense only together. */
interface Group {
  name: string;
  steps: NodeStep[];
}

/**
 * The runs that take the same test files through the same runner again, as against a build. Their
 * tests have the names of the first run's, so each counts as a check.
 */
export async function repeatedRuns(repo: Files, steps: NodeStep[]): Promise<Set<NodeStep>> {
  const seen = new Set<string>();
  const repeats = new Set<NodeStep>();
  for (const step of steps) {
    if (!step.runner) continue;
    const settings = await configurationOf(repo, step.folder, step.runner);
    const choosing = settings.filter(
      ({ key }) =>
        TEST_GLOBS.test(key) ||
        TEST_PATTERNS.test(key) ||
        /^(?:test\.)?(?:roots?|rootDir|dir|exclude|projects|testPathIgnorePatterns)$/.test(key),
    );
    const flags = step.runner.args.filter(({ text }) =>
      /^-(?:[tgfm]$|.*(?:grep|pattern|project|match|dir|root|shard|spec|typecheck))/i.test(text),
    );
    const selection = JSON.stringify([
      step.folder,
      step.runner.framework,
      flags.length > 0 ? step.runner.args : filesNamedBy(step.runner),
      choosing.length > 0
        ? choosing.map(({ file, key, values }) => [posix.dirname(file), key, values])
        : settings[0]?.file,
    ]);
    if (seen.has(selection)) repeats.add(step);
    seen.add(selection);
  }
  return repeats;
}

/** Splits what is no test into checks: a whole script where that holds no tests, else one command. */
export function groupsOf(steps: NodeStep[], isTest: (step: NodeStep) => boolean): Group[] {
  const withTests = new Set(steps.filter(isTest).flatMap(({ scripts }) => scripts));
  const groups: (Group & { owner?: PackageScript })[] = [];
  for (const step of steps.filter((one) => !isTest(one))) {
    const owner = step.scripts.find((script) => !withTests.has(script));
    const last = groups.at(-1);
    const isPrepared = last && !last.owner && last.steps.every(({ call }) => isHousekeeping(call));
    if (owner && last?.owner === owner) last.steps.push(step);
    else if (isPrepared && !owner)
      Object.assign(last, { name: programOf(step), steps: [...last.steps, step] });
    else groups.push({ name: owner?.name ?? programOf(step), owner, steps: [step] });
  }
  return groups.filter((group) => !group.steps.every(({ call }) => isHousekeeping(call)));
}

function programOf({ call, words }: NodeStep): string {
  const [program, file] = call.length > 0 ? call : words;
  const isInterpreted =
    /^(?:node|tsx|sh|bash|yarn|pnpm)$/.test(nameOf(program)) && file && !file.text.startsWith('-');
  return nameOf(isInterpreted ? file : program).replace(/\.\w+$/, '');
}

/** Scripts are written out, so that a patch cannot change what a check does. */
export async function commandOf({ base, directory }: Project, steps: NodeStep[]): Promise<string> {
  const parts = steps.map(async ({ folder, prelude, words, mustSucceed }, at) => {
    const lines = [...prelude, joinWords(words)];
    const way = posix.relative(`/${directory}`, `/${folder}`);
    if (way) {
      const { name = '', version = '' } = (await readManifest(base, folder)) ?? {};
      const variables =
        name && ` npm_package_name=${quote(name)} npm_package_version=${quote(version)}`;
      lines.unshift(
        `cd ${quote(`./${way}`)}`,
        `export PATH="$PWD/node_modules/.bin:$PATH"${variables}`,
      );
    }
    const line =
      lines.length > 1 || words.some(({ raw }) => raw === '||')
        ? `(${lines.join(' && ')})`
        : lines.join('');
    return at === steps.length - 1 ? line : `${line}${mustSucceed ? ' &&' : ';'}`;
  });
  return (await Promise.all(parts)).join(' ');
}

/** The steps of the package's own `test` script and of its type check, linter and build. */
async function stepsOfCheckScripts(
  { base, directory }: Project,
  testSteps: NodeStep[],
): Promise<NodeStep[][]> {
  const home = nearest(base, testFolderOf(testSteps) ?? directory, ['package.json']);
  if (home === undefined) return [];
  const manifest = await readManifest(base, home);
  const has = (name: string): boolean => isRealScript(scriptOf(manifest, name));
  const names = ['test', ...CHECK_SCRIPTS.flatMap((list) => list.find(has) ?? [])].filter(has);
  return Promise.all(names.map((name) => stepsOfScript(base, home, name)));
}

/** All of the test command but its tests, then the project's own checks. No command is in two. */
export async function findChecks(project: Project, steps: NodeStep[]): Promise<Check[]> {
  const { base, directory } = project;
  const repeats = await repeatedRuns(base, steps);
  const groups = groupsOf(steps, (step) => !!step.runner && !repeats.has(step));
  for (const list of await stepsOfCheckScripts(project, steps)) {
    const isTestScript = list.some(({ scripts }) => scripts[0]?.name === 'test');
    // Where other tests are run, only the linters of `test` are known to stand alone.
    groups.push(...groupsOf(list, ({ role }) => isTestScript && role !== 'check'));
  }
  for (const step of steps) {
    if (await hasCoverageFloor(base, step))
      groups.push({ name: 'coverage', steps: [measured(step)] });
  }

  const checks: Check[] = [];
  const seen = new Set<string>();
  const keyOf = ({ folder, prelude, words }: NodeStep): string =>
    JSON.stringify([folder, prelude, words]);
  for (const { name, steps: all } of groups) {
    const own = all.filter((step) => !seen.has(keyOf(step)) || isHousekeeping(step.call));
    if (own.every(({ call }) => isHousekeeping(call)) || own.some(isEndless)) continue;
    for (const step of own) seen.add(keyOf(step));
    const folder = own[0]?.scripts.at(-1)?.folder ?? '.';
    const label =
      posix.relative(`/${directory}`, `/${folder}`) && own.every((step) => step.folder === folder)
        ? `${name} in ${folder}`
        : name;
    const taken = checks.filter((check) => check.name.replace(/ \d+$/, '') === label).length;
    checks.push({
      name: taken ? `${label} ${taken + 1}` : label,
      command: await commandOf(project, own),
    });
  }
  const isTypeChecked = groups.some(
    (group) => /type/.test(group.name) || group.steps.some(({ call }) => isTypeChecker(call)),
  );
  return isTypeChecked ? checks : [...(await plainTypeCheck(project)), ...checks];
}

const isEndless = ({ call }: NodeStep): boolean => call.some(({ text }) => text === '--watch');

function measured(step: NodeStep): NodeStep {
  const { wrappers = [], program = [], args = [] } = step.runner ?? {};
  return { ...step, words: [...wrappers, ...program, ...args] };
}

/** Whether the script fails when coverage falls, which no test result shows. */
async function hasCoverageFloor(repo: Files, { folder, runner }: NodeStep): Promise<boolean> {
  if (!runner) return false;
  const words = joinWords([...runner.wrappers, ...runner.args]);
  if (runner.wrappers.some(({ text }) => /(?:nyc|c8)$/.test(text))) {
    const { nyc, c8 } = (await readManifest(repo, folder)) ?? {};
    const texts = await Promise.all(
      COVERAGE_FILES.map((name) => repo.readText(posix.join(folder, name))),
    );
    return COVERAGE_FLOOR.test([words, JSON.stringify([nyc, c8]), ...texts].join('\n'));
  }
  if (/--test-coverage-(?:lines|branches|functions)/.test(words)) return true;
  if (!/--coverage(?![=.]\S*false)/.test(words)) return false;
  return (await configurationOf(repo, folder, runner)).some(({ key }) =>
    /^coverageThreshold$|coverage\.thresholds$/.test(key),
  );
}

async function plainTypeCheck({ base, directory }: Project): Promise<Check[]> {
  const text = await base.readText(posix.join(directory, 'tsconfig.json'));
  const manifests = await Promise.all(
    upwards(directory).map((folder) => readManifest(base, folder)),
  );
  if (text === undefined || !manifests.flatMap(dependenciesOf).includes('typescript')) return [];
  // A configuration that only refers to others has no files of its own to check.
  return [
    {
      name: 'tsc',
      command: /"references"\s*:\s*\[\s*\{/.test(text) ? 'tsc --build' : 'tsc --noEmit',
    },
  ];
}
