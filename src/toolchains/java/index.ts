import { posix } from 'node:path';
import type { Check } from '../../domain/ports/project-runner';
import { shellWord } from '../../domain/shell-word';
import { isIn, nearest, pathsOf, someFile, upwards } from '../repo-files';
import { joinWords } from '../shell-words';
import type { Project, Toolchain } from '../toolchain';
import { mavenCallsIn, mavenTestCommand, runsTests } from './command';
import { isJvmCode, isMavenFile, javaConventions, reactorOf } from './conventions';
import { installMaven } from './install';
import { findMaven, programEnv, programMounts } from './maven';

const BINDS_CHECK = /<goal>\s*[\w-]*(?:check|cmp)[\w-]*\s*<|<phase>\s*verify\s*</;

export const javaToolchain: Toolchain = {
  name: 'java',
  fileNames: {
    languages: { java: /\.java$/ },
    projects: ['pom.xml'],
    // The names that Surefire runs.
    tests: /^(?:Test[A-Z\d_]\w*|\w+Tests?|\w+TestCase)\.java$/,
    checkSettings: /^checkstyle.*\.xml$/,
  },

  claim({ base, directory }) {
    if (!nearest(base, directory, ['pom.xml'])) return Promise.resolve(0);
    const sources = pathsOf(base).filter((path) => isIn(directory, path) && isJvmCode(path));
    const isRoot = base.read(posix.join(directory, 'pom.xml')) !== undefined;
    return Promise.resolve(sources.length || Number(isRoot));
  },

  recognises: async ({ directory }, command) =>
    Promise.resolve(mavenCallsIn(directory, command).some(runsTests)),

  async locate(host) {
    const { version, javaVersion } = await findMaven(host);
    return `Maven ${version} on Java ${javaVersion}`;
  },

  async programs(host) {
    const maven = await findMaven(host);
    return { mounts: programMounts(maven), env: programEnv(maven) };
  },

  async plan(project, { testCommand }) {
    const usual = `mvn ${await selection(project)}test`;
    const command = testCommand ?? usual;
    return {
      framework: 'surefire',
      command,
      checks: await checksOf(project, `${command}\n${usual}`),
    };
  },

  conventions: ({ base }) => javaConventions(base),
  install: installMaven,
  test: async (setup, _environment, only) =>
    mavenTestCommand(setup, await javaConventions(setup.base), only),
};

/** A module is built from the top of its reactor, with the modules that it depends on. */
async function selection({ base, directory }: Project): Promise<string> {
  const module = nearest(base, directory, ['pom.xml']) ?? '.';
  const way = (from: string, to: string): string => posix.relative(`/${from}`, `/${to}`);
  const file = (folder: string): string =>
    way(directory, folder) && `-f ${shellWord(`${way(directory, folder)}/pom.xml`)} `;
  for (const top of upwards(module).slice(1).reverse()) {
    if (!(await reactorOf(base, top)).includes(module)) continue;
    const own = (await reactorOf(base, module)).map((folder) => way(top, folder));
    return `${file(top)}-pl ${shellWord(own.join(','))} -am `;
  }
  return file(module);
}

/** The build with its tests left out, started as the first Maven of `commands` is. */
async function checksOf({ base, directory }: Project, commands: string): Promise<Check[]> {
  const [{ folder, options } = { folder: directory, options: [] }] = mavenCallsIn(
    directory,
    commands,
  );
  const way = posix.relative(`/${directory}`, `/${folder}`);
  const start = `${way && `cd ${shellWord(way)} && `}mvn -q ${joinWords(options)}`.trim();
  const bindsChecks = await someFile(base, pathsOf(base).filter(isMavenFile), (pom) =>
    BINDS_CHECK.test(pom),
  );
  // Apart, since packaging may need the network, and a check that fails on the base stops nothing.
  return (bindsChecks ? ['test', 'verify'] : ['test']).map((phase) => ({
    name: phase === 'test' ? 'mvn compile' : 'mvn verify',
    command: `${start} ${phase} -DskipTests`,
  }));
}
