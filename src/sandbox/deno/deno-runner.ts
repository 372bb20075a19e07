import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { PartHealth } from '../../domain/ports/health';
import type { Coverage, Program, TestRun } from '../../domain/ports/sandbox';
import { newReportPrefix, readReport } from '../report';
import { type Limits, supervise } from '../supervisor';
import type { Runner } from '../toolchain';
import { inWorkspace, runnerFolder, writeFiles } from '../workspace';
import { findDeno } from './find-deno';
import { type Layout, layOut } from './layout';

const NO_PROJECT = ['--no-config', '--no-lock', '--no-remote', '--no-npm', '--no-check'];
const NO_ACCESS = ['--no-prompt', '--deny-import', '--ignore-env'];
const SMALLEST_PROGRAM: Program = {
  language: 'typescript',
  code: '',
  tests: `import test from 'node:test'; import './implementation'; test('runs', () => {});`,
};

const url = (path: string): string => pathToFileURL(path).href;
const mainModule = (): string => join(runnerFolder('deno'), 'main.js');

/** Runs TypeScript and JavaScript suites in Deno, which denies whatever is not granted. */
export class DenoRunner implements Runner {
  constructor(private readonly tempDir: string) {}

  run(program: Program, limits: Limits, signal: AbortSignal): Promise<TestRun> {
    return inWorkspace(this.tempDir, (folder) =>
      runIn(
        folder,
        layOut(program, url(mainModule())),
        { tests: program.tests, limits, flags: [] },
        signal,
      ),
    );
  }

  coverage(program: Program, limits: Limits, signal: AbortSignal): Promise<Coverage | undefined> {
    return inWorkspace(this.tempDir, async (folder) => {
      const layout = layOut(program, url(mainModule()));
      const profile = join(folder, 'profile');
      const flags = [`--coverage=${profile}`];
      const run = await runIn(folder, layout, { tests: program.tests, limits, flags }, signal);
      if (run.outcome !== 'finished') return undefined;
      const only = String.raw`--include=/code/implementation\.[jt]s$`;
      const argv = [findDeno(), 'coverage', '--lcov', only, '--exclude=^$', profile];
      const exit = await supervise({ argv, cwd: folder, env: environment(folder) }, limits, signal);
      return exit.code === 0 ? readLcov(exit.stdout) : undefined;
    });
  }

  async health(limits: Limits, signal: AbortSignal): Promise<PartHealth> {
    const { cases, problem } = await this.run(SMALLEST_PROGRAM, limits, signal);
    if (cases[0]?.status !== 'passed') {
      const cure = 'Run "npm install" again; Deno needs macOS, or Linux with glibc.';
      return { ok: false, detail: `Deno cannot run a test. ${problem ?? ''} ${cure}` };
    }
    const version = await supervise(
      { argv: [findDeno(), '-V'], cwd: '/', env: {} },
      limits,
      signal,
    );
    return { ok: true, detail: version.stdout.trim() };
  }
}

async function runIn(
  folder: string,
  layout: Layout,
  { tests, limits, flags }: { tests: string; limits: Limits; flags: string[] },
  signal: AbortSignal,
): Promise<TestRun> {
  const path = (name: string): string => join(folder, name);
  const runner = runnerFolder('deno');
  const argv = [
    findDeno(),
    'run',
    ...NO_PROJECT,
    ...NO_ACCESS,
    '--no-code-cache',
    // Relative, because a comma in the temporary folder's name would split the list.
    `--allow-read=.,../${layout.testsFolder}`,
    `--import-map=${path(layout.importMap)}`,
    `--v8-flags=--max-old-space-size=${Math.ceil(limits.memoryLimitMb / 2)}`,
    ...flags,
    mainModule(),
  ];
  await writeFiles(folder, layout.files);
  const prefix = newReportPrefix();
  const input = JSON.stringify({
    prefix,
    entry: url(path(layout.entry)),
    testsFile: layout.tests,
    codeFile: layout.implementation,
    testsFolder: path(layout.testsFolder),
  });
  const command = { argv, cwd: path(layout.codeFolder), env: environment(folder), input };
  const exit = await supervise(command, limits, signal);

  const hidden = [path(layout.codeFolder), path(layout.testsFolder), folder, runner]
    .flatMap((name) => [url(name), `file://${name}`, name])
    .flatMap((name) => [`${name}/`, name]);
  const scrub = (text: string): string =>
    hidden.reduce((rest, name) => rest.replaceAll(name, ''), text);
  return readReport(exit, { prefix, tests, limits, scrub }).run;
}

function environment(folder: string): Record<string, string> {
  return {
    DENO_DIR: join(folder, 'cache'),
    TMPDIR: folder,
    DENO_NO_PACKAGE_JSON: '1',
    DENO_NO_UPDATE_CHECK: '1',
    NO_COLOR: '1',
    TZ: 'UTC',
  };
}

function readLcov(lcov: string): Coverage {
  const lines = [...lcov.matchAll(/^DA:(\d+),(\d+)/gm)];
  const uncoveredLines = lines.filter(([, , hits]) => hits === '0').map(([, line]) => Number(line));
  return { covered: lines.length - uncoveredLines.length, total: lines.length, uncoveredLines };
}
