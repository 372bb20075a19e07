import { join } from 'node:path';
import type { PartHealth } from '../../domain/ports/health';
import type { ModuleCoverage, Program, TestRun } from '../../domain/ports/sandbox';
import type { SandboxSettings } from '../settings';
import { type Limits, supervise } from '../supervisor';
import type { Runner } from '../language-tools';
import { inRunFolder } from '../run-folder';
import { DenoProcess, environment } from './deno-process';
import { findDeno } from './find-deno';

const SMALLEST_PROGRAM: Program = {
  language: 'typescript',
  code: '',
  tests: `import test from 'node:test'; import './implementation'; test('runs', () => {});`,
};

/** Runs TypeScript and JavaScript suites in Deno, which denies whatever is not granted. */
export class DenoRunner implements Runner {
  constructor(private readonly settings: SandboxSettings) {}

  run(program: Program, limits: Limits, signal: AbortSignal): Promise<TestRun> {
    // A mutant's limit is too short to start a process in.
    const timeLimitMs = Math.max(limits.timeLimitMs, this.settings.timeLimitMs);
    const launch = { language: program.language, limits: { ...limits, timeLimitMs } };
    return inRunFolder(this.settings.tempDir, (folder) =>
      DenoProcess.use(folder, launch, (deno) => deno.run(program, limits.timeLimitMs, signal)),
    );
  }

  coverage(
    program: Program,
    limits: Limits,
    signal: AbortSignal,
  ): Promise<ModuleCoverage | undefined> {
    return inRunFolder(this.settings.tempDir, async (folder) => {
      const profile = join(folder, 'profile');
      const launch = { language: program.language, limits, flags: [`--coverage=${profile}`] };
      const run = await DenoProcess.use(folder, launch, (deno) =>
        deno.run(program, limits.timeLimitMs, signal),
      );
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

function readLcov(lcov: string): ModuleCoverage {
  const lines = [...lcov.matchAll(/^DA:(\d+),(\d+)/gm)];
  const uncoveredLines = lines.filter(([, , hits]) => hits === '0').map(([, line]) => Number(line));
  return { covered: lines.length - uncoveredLines.length, total: lines.length, uncoveredLines };
}
