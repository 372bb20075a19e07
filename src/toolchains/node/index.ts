import { PermanentError } from '../../domain/errors';
import { nearest, someFile } from '../repo-files';
import { joinWords } from '../shell-words';
import type { Toolchain } from '../toolchain';
import { conventionsOf } from './conventions';
import { inTestFolder, isTestByName, usesNodeTest } from './file-names';
import { prepareNode } from './install/environment';
import { OFFLINE, workersTools } from './install/managers';
import { updateLock } from './install/update-lock';
import { findChecks } from './run/checks';
import { detectCommand, scriptsUnder } from './run/detect';
import { testCommand } from './run/script';
import { readSteps, refusal } from './commands/steps';

export const nodeToolchain: Toolchain = {
  name: 'node',
  fileNames: {
    languages: { typescript: /\.[cm]?tsx?$/, javascript: /\.[cm]?jsx?$/ },
    projects: ['package.json'],
    packages: /^pnpm-workspace\.yaml$/,
    checkSettings:
      /^(?:[jt]sconfig.*\.json|\.(?:eslint|prettier)(?:rc.*|ignore)|(?:eslint|prettier)\.config\..+|biome\.jsonc?)$/,
  },

  async claim(project) {
    const scripts = scriptsUnder(project);
    const home = nearest(project.base, project.directory, ['package.json', 'pnpm-workspace.yaml']);
    if (home === (project.directory || '.')) return Math.max(1, scripts.length);
    if (home !== undefined) return scripts.length;
    // With no package.json, only Node's own runner could run the tests.
    const tests = scripts.filter((path) => isTestByName(path) || inTestFolder(path));
    const canRun = tests.length === 0 || (await someFile(project.base, tests, usesNodeTest));
    return canRun ? scripts.length : 0;
  },

  async recognises({ base, directory }, command) {
    const steps = await readSteps(base, directory, command).catch((error: unknown) => {
      // The refusal says more than "no runner" would, unless the command is another toolchain's.
      if (
        error instanceof PermanentError &&
        !/\b(?:npm|pnpm|yarn|npx|node|jest|vitest|mocha|ava)\b/.test(command)
      )
        return [];
      throw error;
    });
    return steps.some(({ runner }) => runner);
  },

  locate: () => Promise.resolve(`Node ${process.versions.node}`),

  programs: ({ settings }) => Promise.resolve({ mounts: workersTools(settings), env: OFFLINE }),

  async plan(project, request) {
    const command = request.testCommand ?? (await detectCommand(project));
    if (request.testReport) {
      return { framework: 'junit', command, checks: await findChecks(project, []) };
    }
    const steps = await readSteps(project.base, project.directory, command);
    const framework = steps.find(({ runner }) => runner)?.runner?.framework;
    if (framework) return { framework, command, checks: await findChecks(project, steps) };
    const ran = steps.map(({ words }) => joinWords(words)).join(' && ');
    const means = ran && ran !== command ? ` (it runs ${JSON.stringify(ran.slice(0, 200))})` : '';
    throw refusal(command, `uses no test runner whose results can be read${means}`);
  },

  conventions: conventionsOf,
  install: prepareNode,
  lock: updateLock,
  test: (setup, _environment, only) => testCommand(setup, only),
};
