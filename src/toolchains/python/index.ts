import { posix } from 'node:path';
import { sameInside } from '../jail';
import { isIn, nearest, pathsOf, someFile } from '../repo-files';
import type { Project, Toolchain } from '../toolchain';
import { checksOf } from './checks';
import { frameworkOf, stepsOf } from './command';
import { conventions, PROJECT_FILES } from './conventions';
import { install } from './environment';
import { findInterpreter, virtualEnvironment } from './interpreter';
import { lock } from './lock';
import { testCommand, withCompiledCode } from './test-command';

const NOT_OURS = /(?:^|\/)(?:node_modules|vendor|\.?venv|site-packages)\//;
const PYTEST_FINDS =
  /(?:(?:^|\/)(?:test_[^/]*|conftest)|_test)\.py$|(?:^|\/)\.?pytest\.(?:ini|toml)$/;

const ownFiles = ({ base, directory }: Project): string[] =>
  pathsOf(base).filter((path) => isIn(directory, path) && !NOT_OURS.test(path));

/** pytest also runs unittest's suites, so it is the choice unless it would not find their files. */
async function usualCommand(project: Project): Promise<string> {
  const { base, directory } = project;
  const paths = ownFiles(project);
  const settings = ['pyproject.toml', 'setup.cfg', 'tox.ini'].map((it) =>
    posix.join(directory, it),
  );
  const isPytest =
    paths.some((path) => PYTEST_FINDS.test(path)) ||
    (await someFile(base, settings, (text) => /^\[.*pytest/m.test(text)));
  for (const path of isPytest ? [] : paths.filter((one) => /(?:^|\/)test[^/]*\.py$/.test(one))) {
    if (!(await someFile(base, [path], (text) => text.includes('TestCase')))) continue;
    const folder = posix.relative(`/${directory}`, `/${posix.dirname(path)}`);
    const isFound = !folder || paths.includes(`${posix.dirname(path)}/__init__.py`);
    if (isFound) return 'python -m unittest';
    if (/^[\w/-]+$/.test(folder)) return `python -m unittest discover -s ${folder}`;
  }
  return 'python -m pytest';
}

export const pythonToolchain: Toolchain = {
  name: 'python',
  fileNames: {
    languages: { python: /\.py$/ },
    projects: ['pyproject.toml', 'setup.py'],
    packages: /^(?:setup\.cfg|.*requirements.*\.txt|Pipfile)$/,
    checkSettings: /^(?:\.?ruff\.toml|\.?mypy\.ini|pyrightconfig\.json|\.flake8)$/,
  },

  claim: (project) => {
    const paths = ownFiles(project);
    const sources = paths.filter((path) => path.endsWith('.py')).length;
    const isDeclared = PROJECT_FILES.some((it) =>
      paths.includes(posix.join(project.directory, it)),
    );
    return Promise.resolve(sources || Number(isDeclared));
  },

  recognises: ({ directory }, command) => Promise.resolve(stepsOf(directory, command).length > 0),

  async locate(host) {
    const { version, pytestVersion } = await findInterpreter(host);
    return `Python ${version}${pytestVersion || host.settings.install ? '' : ' (no pytest)'}`;
  },

  async programs(host) {
    const python = await findInterpreter(host);
    const { packages } = python;
    const mounts = [...virtualEnvironment(python, packages), ...packages.map(sameInside)];
    return { mounts, env: {} };
  },

  async plan(project, request) {
    const { base, directory } = project;
    const command = (!request.testReport && request.testCommand) || (await usualCommand(project));
    const framework = frameworkOf(directory, command);
    const folder = stepsOf(directory, command).at(-1)?.folder ?? directory;
    const checks = await checksOf(base, directory, nearest(base, folder, PROJECT_FILES) ?? '.');
    return { framework, command, checks };
  },

  conventions,
  install: async (setup) => withCompiledCode(setup, await install(setup)),
  lock,
  test: testCommand,
};
