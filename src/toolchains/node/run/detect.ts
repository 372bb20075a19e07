import { posix } from 'node:path';
import { PermanentError } from '../../../domain/errors';
import { isIn, nearest, pathsOf, someFile, upwards } from '../../repo-files';
import { quote } from '../../shell-words';
import type { Project } from '../../toolchain';
import { inTestFolder, isScript, isTestByName, usesNodeTest } from '../file-names';
import { chooseManager } from '../install/managers';
import { dependenciesOf, readManifest, scriptOf } from '../manifest';
import { findPackages, isInstalled } from '../packages';
import { readSteps, RUNNERS } from '../commands/steps';

/** Scripts that may run the tests, the likeliest first. */
const TEST_SCRIPTS = [
  /^test$/,
  /^(?:tests?[:_-]unit|unit(?:[:_-]?tests?)?)$/,
  /^(?:tests|spec|jest|vitest|mocha|ava)$/,
  /^tests?[:_-](?!.*(?:watch|e2e|browser|debug|update|perf|bench|ui$))/,
];
const BARE = { vitest: 'npx vitest run', jest: 'npx jest', mocha: 'npx mocha', ava: 'npx ava' };
const IN_EVERY_MEMBER = {
  npm: 'npm test --workspaces --if-present',
  pnpm: 'pnpm --recursive test',
  yarn: 'yarn workspaces run test',
  berry: 'yarn workspaces foreach --all run test',
};

/** `npm init` writes a script that only says so. */
export const isRealScript = (line = ''): boolean =>
  !!line.trim() && !line.includes('no test specified');

export const scriptsUnder = ({ base, directory }: Project): string[] =>
  pathsOf(base).filter(
    (path) =>
      isScript(path) &&
      isIn(directory, path) &&
      !isInstalled(path) &&
      !/(?:^|\/)vendor\//.test(path),
  );

/** What a maintainer would type to run the tests. It may turn out to start no runner that we read. */
export async function detectCommand(project: Project): Promise<string> {
  const { base, directory } = project;
  const home = nearest(base, directory, ['package.json']) ?? '.';
  const manifest = await readManifest(base, home);
  const packages = await findPackages(base, directory);
  const { kind = 'npm', program = 'npm' } = packages ? await chooseManager(base, packages) : {};
  const runsTests = async (command: string): Promise<boolean> =>
    (await readSteps(base, directory, command)).some(({ runner }) => runner);
  const commandFor = (name: string): string =>
    name === 'test'
      ? `${program} test`
      : `${program} run ${/^[\w:.-]+$/.test(name) ? name : quote(name)}`;

  const names = Object.keys(manifest?.scripts ?? {}).filter((name) =>
    isRealScript(scriptOf(manifest, name)),
  );
  for (const name of TEST_SCRIPTS.flatMap((pattern) => names.filter((one) => pattern.test(one)))) {
    if (await runsTests(commandFor(name))) return commandFor(name);
  }
  const isRoot = packages?.root === home && packages.manifests.size > 1;
  if (isRoot && (await runsTests(IN_EVERY_MEMBER[kind]))) return IN_EVERY_MEMBER[kind];
  if (names.includes('test')) {
    const steps = await readSteps(base, directory, commandFor('test'));
    if (steps.some(({ role }) => role === 'other')) return commandFor('test');
  }

  for (const folder of upwards(home)) {
    const own = await readManifest(base, folder);
    const files = pathsOf(base)
      .filter((path) => posix.dirname(path) === folder)
      .map((path) => posix.basename(path));
    for (const [name, command] of Object.entries(BARE)) {
      const isConfigured = files.some(
        (file) => file.startsWith(`${name}.config.`) || file.startsWith(`.${name}rc`),
      );
      if (!isConfigured && !own?.[name] && !dependenciesOf(own).includes(name)) continue;
      // A workspace that tests from its root keeps the runner's configuration there.
      const rootScript =
        folder !== home && /^(?:vitest|jest)$/.test(name) && (isConfigured || own?.[name]);
      if (!rootScript) return command;
      const [up, down] = [
        posix.relative(`/${directory}`, `/${folder}`),
        posix.relative(`/${folder}`, `/${home}`),
      ];
      return `cd ${up} && ${command} ${quote(`${down}/`)}`;
    }
    if (folder === packages?.root) break;
  }
  const tests = scriptsUnder(project).filter((path) => isTestByName(path) || inTestFolder(path));
  // With no tests yet, Node's own runner will run the first ones.
  if (tests.length === 0 || (await someFile(base, tests, usesNodeTest))) return 'node --test';
  throw new PermanentError(
    `Found no way to run this repository's tests. Give a testCommand that runs one of ${RUNNERS}, ` +
      'such as "cd api && npx jest".',
  );
}
