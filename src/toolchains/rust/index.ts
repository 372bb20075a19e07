import { join, posix } from 'node:path';
import { PermanentError } from '../../domain/errors';
import type { Check } from '../../domain/ports/project-runner';
import { INSIDE } from '../places';
import { isIn, nearest, pathsOf, upwards } from '../repo-files';
import { joinReports, readReportFile } from '../reports/report';
import { joinWords, quote } from '../shell-words';
import type { Project, Toolchain } from '../toolchain';
import { manifestFolder, stepsOf } from './command';
import { defaultRust } from './compiler';
import { conventions, undeclaredTests } from './conventions';
import { install, lock, sourceFlags } from './environment';
import { packageFolder, readManifest, tableAt, workspaceRoot } from './manifests';
import { readCargoReport } from './report';

const AUTOMATION =
  /^(?:\.github\/workflows\/[^/]+\.ya?ml|\.gitlab-ci\.yml|\.circleci\/config\.yml|Makefile|\.?[Jj]ustfile)$/;
// Only lines that are whole as they stand: no variables, and no other toolchain.
const CHECK_LINE = /(?:^|run:|- |\t@)[ \t]*(cargo (check|clippy|fmt)(?: [\w =,/:.-]*)?)$/gm;
const NOT_HERE = /--(?:target[ =]|manifest-path|fix|locked|frozen)|-Z/;
const MOST_OF_A_KIND = 3;
// A script is one argument, which Linux limits to 128 KiB. Past this, every target is run.
const MOST_NAMED = 500;

/** The `cargo check`, `clippy` and `fmt` that the project's CI runs, or that it has settings for. */
async function checksOf({ base, directory }: Project, flags: string): Promise<Check[]> {
  const paths = pathsOf(base);
  const lines = { check: new Set<string>(), clippy: new Set<string>(), fmt: new Set<string>() };
  for (const path of paths.filter((one) => AUTOMATION.test(one))) {
    for (const [, line = '', kind] of (await base.readText(path))?.matchAll(CHECK_LINE) ?? []) {
      const isUsable = !NOT_HERE.test(line) && (kind !== 'fmt' || line.includes('--check'));
      if (isUsable) lines[kind as keyof typeof lines].add(line.trim());
    }
  }
  const has = (name: string): boolean =>
    upwards(directory).some((it) =>
      [name, `.${name}`].some((one) => base.read(posix.join(it, one))),
    );
  const manifest = await readManifest(base, nearest(base, directory, ['Cargo.toml']) ?? '.');
  const lints = { ...tableAt(manifest, 'lints'), ...tableAt(manifest, 'workspace', 'lints') };
  if (lines.clippy.size === 0 && (has('clippy.toml') || lints.clippy)) {
    lines.clippy.add(`cargo clippy${flags} --all-targets`);
  }
  if (lines.fmt.size === 0 && has('rustfmt.toml')) lines.fmt.add('cargo fmt --all --check');
  return Object.values(lines)
    .flatMap((some) => [...some].slice(0, MOST_OF_A_KIND))
    .map((command) => ({ name: command.replace(/ -- .*/, ''), command }))
    .filter(({ name }, at, all) => all.findIndex((one) => one.name === name) === at);
}

export const rustToolchain: Toolchain = {
  name: 'rust',
  fileNames: {
    languages: { rust: /\.rs$/ },
    projects: ['Cargo.toml'],
    tests: /^(?:test_\w+|\w+_tests?)\.rs$/,
    checkSettings: /^\.?(?:clippy|rustfmt)\.toml$/,
  },

  claim({ base, directory }) {
    const sources = pathsOf(base).filter((path) => isIn(directory, path) && path.endsWith('.rs'));
    return Promise.resolve(nearest(base, directory, ['Cargo.toml']) ? sources.length : 0);
  },

  recognises: ({ directory }, command) => Promise.resolve(stepsOf(directory, command).length > 0),

  locate: async (host) => `Rust ${(await defaultRust(host)).version.replace(/ .*/, '')}`,

  programs: async (host) => ({
    mounts: (await defaultRust(host)).mounts,
    env: { CARGO_NET_OFFLINE: 'true', CARGO_TARGET_DIR: '/tmp/target' },
  }),

  async plan(project, { testCommand, testReport }) {
    const { base, directory } = project;
    const manifest = await readManifest(base, nearest(base, directory, ['Cargo.toml']) ?? '.');
    const { members, 'default-members': defaults } = tableAt(manifest, 'workspace');
    const flags = members && !defaults ? ' --workspace' : '';
    const command = (!testReport && testCommand) || `cargo test${flags}`;
    const folders = stepsOf(directory, command).map(manifestFolder);
    if (folders.some((folder) => /^\.\.(?:\/|$)/.test(folder))) {
      const shown = JSON.stringify(command.slice(0, 200));
      throw new PermanentError(`The test command ${shown} leaves the repository.`);
    }
    return { framework: 'cargo', command, checks: await checksOf(project, flags) };
  },

  conventions,
  install,
  lock,

  async test(setup, environment, only) {
    const { tested, directory, plan, settings } = setup;
    const undeclared = await undeclaredTests(setup);
    const steps = stepsOf(directory, plan.command);
    const root = await workspaceRoot(tested, packageFolder(tested, directory, plan));
    const paths = new Set(pathsOf(tested));
    const named = only && only.length <= MOST_NAMED ? only : undefined;
    const files = named?.filter((it) => paths.has(it)).map((it) => posix.join(INSIDE.repo, it));
    const lines = steps.flatMap(({ folder, words, mustSucceed, test }, at) => {
      const enter = `cd ${quote(posix.join(INSIDE.repo, folder))} || exit`;
      if (!test) return [enter, `${joinWords(words)}${mustSucceed ? ' || exit' : ''}`];
      const { variables, scope, ...others } = test;
      const job = { ...others, scope: [...sourceFlags(environment), ...scope], only: files };
      const own = `SPARC_REPORT=${INSIDE.reports}/${at}.txt SPARC_CARGO=${quote(JSON.stringify(job))}`;
      return [enter, `${own} ${joinWords(variables)} node ${INSIDE.runner}/cargo-test.cjs`];
    });
    return {
      script: lines.join('\n'),
      async read({ reports }) {
        const texts = steps.flatMap(({ test }, at) =>
          test ? [readReportFile(join(reports, `${at}.txt`), settings.outputLimitBytes)] : [],
        );
        const all = (await Promise.all(texts)).map((text) => readCargoReport(text, root, paths));
        const problem = all.find((one) => one.problem)?.problem;
        return {
          ...joinReports([...all, { ended: true, cases: [], broken: undeclared }]),
          problem,
        };
      },
    };
  },
};
