import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Conventions, TestPlan } from '../../domain/ports/project-runner';
import type { Files } from '../../domain/ports/repo';
import { isIn, pathsOf, upwards } from '../repo-files';
import type { Project } from '../toolchain';
import { declaresTests, isLoadable, isScript, isTestByName, usesNodeTest } from './file-names';
import { filesReaching, importGraph } from './imports';
import { hasTestsInSource, withTestsOf } from './in-source';
import {
  configurationOf,
  filesNamedBy,
  type Setting,
  TEST_GLOBS,
  TEST_PATTERNS,
} from './run/configuration';
import { plannedSteps, type NodeStep } from './commands/steps';
import { runnerSettingsOf, setupFilesOf } from './runner-settings';

type Matcher = (path: string) => boolean;

const MANIFEST =
  /(?:^|\/)(?:package\.json|package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(?:lock|workspace)\.yaml)$/;
/** These folders are for tests wherever they lie. */
const ALWAYS = /(?:^|\/)__(?:tests?|mocks|\w*snapshots|fixtures)__\/|\.snap(?:shot)?$/;
/** These may as well be a part of the product, such as `src/spec`. */
const PERHAPS =
  /^(?:tests?|specs?|e2e|test-d|testdata|fixtures?|test[_-]?(?:utils?|helpers?|support))$/i;
const SUPPORT = /(?:^|\/)(?:test[_-]?(?:utils?|helpers?|setup|support)|setup[_-]?tests?)\.\w+$/i;
const LONGEST_PATTERN = 200;

const known = new WeakMap<Files, Map<string, Promise<Conventions>>>();

export function conventionsOf(project: Project, plan: TestPlan): Promise<Conventions> {
  const byCommand = known.get(project.base) ?? new Map<string, Promise<Conventions>>();
  known.set(project.base, byCommand);
  const key = JSON.stringify([project.directory, plan.command]);
  if (!byCommand.has(key)) byCommand.set(key, readConventions(project, plan));
  return byCommand.get(key) as Promise<Conventions>;
}

async function readConventions({ base, directory }: Project, plan: TestPlan): Promise<Conventions> {
  const steps = await plannedSteps({ base, directory, plan });
  const settings: Setting[] = [];
  for (const { folder, runner } of steps) {
    if (runner) settings.push(...(await configurationOf(base, folder, runner)));
  }
  const isChosen = chosenByRunner(steps, settings);
  const isTest = await testsOf(base, isChosen);
  const setupFiles = await setupFilesOf(base, steps, settings);

  return {
    isTest,
    isManifest: (path) => MANIFEST.test(path),
    isSource: isLoadable,
    runnerSettings: runnerSettingsOf(steps, setupFiles),
    ...(steps.some(({ runner }) => runner?.framework === 'vitest') && { withTestsOf }),
    async testsReaching(files, paths) {
      const { texts, importers } = await importGraph(files);
      const holdsTests = (path: string): boolean => {
        const text = texts.get(path);
        if (text === undefined || setupFiles.has(path)) return false;
        if (!isTest(path)) return hasTestsInSource(text);
        if (isTestByName(path) || declaresTests(text) || usesNodeTest(text)) return true;
        // Its tests may be declared by a helper that it calls.
        return !importers.has(path) && (isChosen(path) || path.includes('__tests__/'));
      };
      const reached = await filesReaching(files, paths, isTest);
      const reachesAll = reached.some((path) => setupFiles.has(path) || MANIFEST.test(path));
      return [...new Set([...reached, ...(reachesAll ? texts.keys() : [])])].filter(holdsTests);
    },
  };
}

/** The files that the command or the configuration names as tests. */
function chosenByRunner(steps: NodeStep[], settings: Setting[]): Matcher {
  const globs = steps.flatMap(({ folder, runner }) =>
    runner && /^(?:node:test|mocha|ava)$/.test(runner.framework)
      ? filesNamedBy(runner).map(({ text }) => posix.join(folder, text))
      : [],
  );
  const patterns: RegExp[] = [];
  for (const { file, key, values } of settings) {
    for (const value of values.filter(
      (one) => one.length < LONGEST_PATTERN && !one.startsWith('!'),
    )) {
      if (TEST_GLOBS.test(key))
        globs.push(posix.join(posix.dirname(file), value.replace('<rootDir>', '.')));
      if (TEST_PATTERNS.test(key)) patterns.push(...asPattern(value));
    }
  }
  const plain = globs.filter(
    (glob) => glob.length < LONGEST_PATTERN && glob.split(/\*+/).length < 7,
  );
  const matchers = plain.map((glob) =>
    picomatch(/[*{]|\.\w+$/.test(glob) ? glob : posix.join(glob, '*'), { dot: true }),
  );
  return (path) =>
    isScript(path) &&
    (matchers.some((isMatch) => isMatch(path)) || patterns.some((one) => one.test(`/${path}`)));
}

/** The project's pattern runs in the worker, so one that could take long is passed over. */
function asPattern(source: string): RegExp[] {
  if (/\)[*+{]/.test(source) || source.split(/[*+{]/).length > 5 || source.split('?').length > 12)
    return [];
  try {
    return [new RegExp(source)];
  } catch {
    return [];
  }
}

/** Tells tests, and all that they rest on, from the code under test. */
async function testsOf(base: Files, isChosen: Matcher): Promise<Matcher> {
  const { texts, importers } = await importGraph(base);
  const holding = new Set(
    [...texts]
      .filter(([, text]) => declaresTests(text) && !hasTestsInSource(text))
      .map(([path]) => path),
  );
  const withTests = new Set(
    [...texts.keys()].filter((path) => holding.has(path) || isTestByName(path)).flatMap(upwards),
  );
  const homes = new Set([
    '.',
    ...pathsOf(base)
      .filter((at) => posix.basename(at) === 'package.json')
      .map((at) => posix.dirname(at)),
  ]);
  const withCode = new Set([...texts.keys()].flatMap(upwards));
  const isTestFolder = (folder: string): boolean => {
    const name = posix.basename(folder);
    if (!PERHAPS.test(name)) return false;
    if (withTests.has(folder)) return true;
    if (/^specs?$/i.test(name))
      return homes.has(posix.dirname(folder)) && !pathsOf(base).some((at) => isIn(folder, at));
    return (
      homes.has(posix.dirname(folder)) || !withCode.has(folder) || name.length > 'tests'.length
    );
  };
  const folders = new Map<string, boolean>();
  const inFolder = (folder: string): boolean => {
    if (!folders.has(folder)) folders.set(folder, upwards(folder).some(isTestFolder));
    return folders.get(folder) === true;
  };
  const looksLikeTest: Matcher = (path) =>
    ALWAYS.test(path) ||
    isTestByName(path) ||
    SUPPORT.test(path) ||
    isChosen(path) ||
    inFolder(posix.dirname(path));

  // Whatever its name, a file with no tests that the product imports is a part of the product.
  const product = new Set<string>();
  const isProduct: Matcher = (path) =>
    product.has(path) ||
    (!looksLikeTest(path) &&
      !holding.has(path) &&
      !/(?:^|\/)(?:bench|perf|scripts?|examples?|docs?)|config|stories|setup/.test(path));
  const doubtful = [...texts.keys()].filter(
    (path) => looksLikeTest(path) && !ALWAYS.test(path) && !holding.has(path),
  );
  for (let size = -1; size !== product.size;) {
    size = product.size;
    for (const path of doubtful) {
      const isInSource = hasTestsInSource(texts.get(path) ?? '');
      if (isInSource || [...(importers.get(path) ?? [])].some(isProduct)) product.add(path);
    }
  }
  return (path) => !product.has(path) && looksLikeTest(path);
}
