import { existsSync } from 'node:fs';
import { basename, dirname, posix } from 'node:path';
import type { Conventions } from '../../domain/ports/project-runner';
import { nodeMounts, NOTHING_TO_INSTALL } from '../environment';
import { sameInside } from '../jail';
import { INSIDE } from '../places';
import { pathsOf } from '../repo-files';
import type { Toolchain } from '../toolchain';

export { junitCommand } from './command';

/** The framework of every plan that has a `testReport`. */
export const JUNIT = 'junit';

const LOCAL = ['bin', 'lib', 'libexec', 'include', 'share'].map((name) => `/usr/local/${name}`);
const TEST_FOLDER = /(?:^|\/)(?:t|[Tt]ests?|specs?|features|testdata|__tests__|[^/]+\.Tests?)\//;
const TEST_NAME = /^test[_-]|[._-](?:tests?|spec)\.\w+$|[a-z\d](?:Tests?|Spec)\.\w+$|\.(?:bats|t)$/;
const MANIFEST =
  /^(?:Gemfile(?:\.lock)?|.+\.gemspec|composer\.(?:json|lock)|mix\.(?:exs|lock)|cpanfile|Package\.swift|.+\.(?:[cf]sproj|cabal|rockspec))$/;
const RUNNER_SETTINGS = /^(?:\.rspec|\.busted|\.proverc|phpunit\.xml(?:\.dist)?|.+\.runsettings)$/;
const STARTED_FILE =
  /(?:^|[;&|\n])[ \t]*(?:\w+=\S* +)*(?:(?:\w*sh|perl|ruby|php|lua|node|python3?) +)?['"]?([\w./-]+)/g;
const NOT_CODE =
  /\.(?:md|rst|txt|adoc|json|ya?ml|toml|xml|csv|log|out|png|jpe?g|gif|svg|pdf|lock)$/i;

/** For a project that no language's toolchain claims: the worker's system programs, as they are. */
export const systemToolchain: Toolchain = {
  name: 'system',
  fileNames: { languages: {}, projects: [] },
  claim: () => Promise.resolve(0),
  recognises: () => Promise.resolve(false),
  locate: () => Promise.resolve('system programs'),
  plan: (_project, { testCommand = '' }) =>
    Promise.resolve({ framework: JUNIT, command: testCommand, checks: [] }),

  conventions({ directory }, { command }) {
    const named = new Set(
      [...command.matchAll(STARTED_FILE)].map(([, path = '']) => posix.join(directory, path)),
    );
    const isTest = (path: string): boolean =>
      TEST_NAME.test(basename(path)) ||
      TEST_FOLDER.test(path.replace(/(^|\/)(?:src|lib)\/.*/, '$1'));
    const conventions: Conventions = {
      isTest,
      isManifest: (path) => MANIFEST.test(basename(path)),
      isSource: (path) => !NOT_CODE.test(path),
      // A script that the command starts writes the report, so it decides every result.
      runnerSettings: (path, text) =>
        RUNNER_SETTINGS.test(basename(path)) || (named.has(path) && !isTest(path))
          ? text
          : undefined,
      testsReaching: (files) => Promise.resolve(pathsOf(files).filter(isTest)),
    };
    return Promise.resolve(conventions);
  },

  install: () =>
    Promise.resolve({
      mounts: [...LOCAL.filter((path) => existsSync(path)).map(sameInside), ...nodeMounts()],
      env: { PATH: `${INSIDE.tools}/bin:/usr/local/bin:/usr/bin:/bin` },
      hidden: [dirname(process.execPath)],
      summary: NOTHING_TO_INSTALL,
    }),

  test: () => Promise.reject(new Error('A plan for system programs needs a testReport.')),
};
