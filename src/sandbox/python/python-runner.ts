import { z } from 'zod';
import type { PartHealth } from '../../domain/ports/health';
import type { ModuleCoverage, Program, TestRun } from '../../domain/ports/sandbox';
import { newReportPrefix, readReport, type ModuleReport } from '../report';
import type { Limits } from '../supervisor';
import type { Runner } from '../language-tools';
import type { PythonJail } from './jail';

const coverage = z.object({
  covered: z.number(),
  total: z.number(),
  uncoveredLines: z.array(z.number()),
});

/** Runs pytest suites in the jail. The sources go in by standard input, not as host files. */
export class PythonRunner implements Runner {
  constructor(private readonly jail: PythonJail) {}

  async run(program: Program, limits: Limits, signal: AbortSignal): Promise<TestRun> {
    return (await this.report(program, { measure: false }, limits, signal)).run;
  }

  async coverage(
    program: Program,
    limits: Limits,
    signal: AbortSignal,
  ): Promise<ModuleCoverage | undefined> {
    const { data } = await this.report(program, { measure: true }, limits, signal);
    return coverage.safeParse(data).data;
  }

  async health(): Promise<PartHealth> {
    const { version, pytestVersion } = (await this.jail.tools()).python;
    return { ok: true, detail: `Python ${version} and pytest ${pytestVersion}, in bubblewrap` };
  }

  private async report(
    { code, tests }: Program,
    { measure }: { measure: boolean },
    limits: Limits,
    signal: AbortSignal,
  ): Promise<ModuleReport> {
    const prefix = newReportPrefix();
    const exit = await this.jail.run('main.py', { prefix, code, tests, measure }, limits, signal);
    const { packages, libraries } = (await this.jail.tools()).python;
    const hidden = [...packages, ...libraries, '/tmp/run'].sort((a, b) => b.length - a.length);
    const scrub = (text: string): string =>
      hidden.reduce((rest, folder) => rest.replaceAll(`${folder}/`, ''), text);
    return readReport(exit, { prefix, tests, limits, scrub });
  }
}
