import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Program, TestRun } from '../../domain/ports/sandbox';
import type { Language } from '../../domain/language';
import { newReportPrefix, readReport } from '../report';
import { type Exit, type LateInput, type Limits, supervise } from '../supervisor';
import { runnerFolder, writeFiles } from '../run-folder';
import { findDeno } from './find-deno';
import { type RunLayout, layOut } from './layout';

const NO_PROJECT = ['--no-config', '--no-lock', '--no-remote', '--no-npm', '--no-check'];
const NO_ACCESS = ['--no-prompt', '--deny-import', '--ignore-env'];

const url = (path: string): string => pathToFileURL(path).href;
const mainModule = (): string => join(runnerFolder('deno'), 'main.js');

export interface DenoLaunch {
  language: Language;
  limits: Limits;
  flags?: string[];
}

export function environment(folder: string): Record<string, string> {
  return {
    DENO_DIR: join(folder, 'cache'),
    TMPDIR: folder,
    DENO_NO_PACKAGE_JSON: '1',
    DENO_NO_UPDATE_CHECK: '1',
    NO_COLOR: '1',
    TZ: 'UTC',
  };
}

/** A Deno that has loaded the runner and waits for one program. It never runs a second. */
export class DenoProcess {
  /** Resolves however the process ends. */
  readonly ended: Promise<unknown>;
  private readonly exit: Promise<Exit>;
  private readonly stop = new AbortController();
  private giveJob!: (job: LateInput) => void;

  /** Starts a process in an empty folder, and ends it once `use` has settled. */
  static async use<T>(
    folder: string,
    launch: DenoLaunch,
    use: (deno: DenoProcess) => Promise<T>,
  ): Promise<T> {
    const layout = layOut(launch.language, url(mainModule()));
    await writeFiles(folder, layout.files);
    const deno = new DenoProcess(folder, layout, launch);
    try {
      return await use(deno);
    } finally {
      deno.stop.abort();
      await deno.ended;
    }
  }

  private constructor(
    private readonly folder: string,
    private readonly layout: RunLayout,
    private readonly launch: DenoLaunch,
  ) {
    const { limits, flags = [] } = launch;
    const argv = [
      findDeno(),
      'run',
      ...NO_PROJECT,
      ...NO_ACCESS,
      '--no-code-cache',
      // Relative, because a comma in the temporary folder's name would split the list.
      `--allow-read=.,../${layout.testsFolder}`,
      `--import-map=${join(folder, layout.importMap)}`,
      `--v8-flags=--max-old-space-size=${Math.ceil(limits.memoryLimitMb / 2)}`,
      ...flags,
      mainModule(),
    ];
    const input = new Promise<LateInput>((resolve) => (this.giveJob = resolve));
    const command = { argv, cwd: join(folder, layout.codeFolder), env: environment(folder), input };
    this.exit = supervise(command, limits, this.stop.signal);
    this.ended = this.exit.catch(() => undefined);
  }

  async run({ code, tests }: Program, timeLimitMs: number, signal: AbortSignal): Promise<TestRun> {
    const { folder, layout } = this;
    const path = (name: string): string => join(folder, name);
    await writeFiles(folder, { [layout.implementation]: code, [layout.tests]: tests });
    signal.throwIfAborted();
    const abort = (): void => this.stop.abort(signal.reason);
    signal.addEventListener('abort', abort);
    const prefix = newReportPrefix();
    const text = JSON.stringify({
      prefix,
      entry: url(path(layout.entry)),
      testsFile: layout.tests,
      codeFile: layout.implementation,
      testsFolder: path(layout.testsFolder),
    });
    this.giveJob({ text, timeLimitMs });
    const exit = await this.exit.finally(() => signal.removeEventListener('abort', abort));

    const hidden = [path(layout.codeFolder), path(layout.testsFolder), folder, runnerFolder('deno')]
      .flatMap((name) => [url(name), `file://${name}`, name])
      .flatMap((name) => [`${name}/`, name]);
    const scrub = (text: string): string =>
      hidden.reduce((rest, name) => rest.replaceAll(name, ''), text);
    const limits = { ...this.launch.limits, timeLimitMs };
    return readReport(exit, { prefix, tests, limits, scrub }).run;
  }
}
