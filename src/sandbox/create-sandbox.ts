import { setMaxListeners } from 'node:events';
import { PermanentError, UnavailableError } from '../domain/errors';
import type { PartHealth } from '../domain/ports/health';
import type { Logger } from '../domain/ports/logger';
import type {
  ModuleCoverage,
  FunctionComplexity,
  MutationResult,
  Program,
  Sandbox,
  StubKind,
  TestRun,
  TypeProblem,
} from '../domain/ports/sandbox';
import type { Language } from '../domain/language';
import { DenoRunner } from './deno/deno-runner';
import { Spares } from './deno/spares';
import { passedNames, tryMutants } from './mutation';
import { PythonJail } from './python/jail';
import { PythonAnalyser } from './python/python-analyser';
import { PythonRunner } from './python/python-runner';
import type { SandboxSettings } from './settings';
import { Slots } from './slots';
import type { Analyser, Runner } from './language-tools';
import { TypeScriptAnalyser } from './typescript/typescript-analyser';
import { removeStaleRunFolders } from './run-folder';

const SWEEP_EVERY_MS = 10 * 60_000;
// An unwell part is probed again after this long, so a cure needs no restart.
const PROBE_AGAIN_MS = 30_000;
// A step runs two suites, or one suite on two stubs.
const USUAL_RUNS = 2;
const WARM_UP_CODE =
  'export const sizes = (texts: string[]): number[] => texts.map((t) => t.length);';

/**
 * Runs generated code in isolation. Nothing starts before the first call.
 *
 * @example
 * const sandbox = createSandbox(DEFAULTS, logger);
 * const run = await sandbox.runTests({ language: 'typescript', code, tests });
 */
export function createSandbox(settings: SandboxSettings, logger: Logger): Sandbox {
  return new SupervisedSandbox(settings, logger);
}

class SupervisedSandbox implements Sandbox {
  private readonly closing = new AbortController();
  private readonly active = new Set<Promise<unknown>>();
  private readonly probes = new Map<Runner, Promise<PartHealth>>();
  private readonly slots: Slots;
  private readonly deno: Runner;
  private readonly spares: Spares;
  private readonly python: Runner;
  private readonly typescript: TypeScriptAnalyser;
  private readonly pythonAnalyser: Analyser;
  private typescriptIsWarm?: Promise<unknown>;
  private sweptAt = 0;

  constructor(
    private readonly settings: SandboxSettings,
    private readonly logger: Logger,
  ) {
    setMaxListeners(0, this.closing.signal);
    const jail = new PythonJail(settings, this.closing.signal);
    const analysisLimits = { ...settings, timeLimitMs: settings.analysisTimeLimitMs };
    this.slots = new Slots(settings.concurrency);
    this.deno = new DenoRunner(settings);
    this.spares = new Spares(settings, this.closing.signal);
    this.python = new PythonRunner(jail);
    this.typescript = new TypeScriptAnalyser(settings.analysisTimeLimitMs, this.closing.signal);
    this.pythonAnalyser = new PythonAnalyser((input) =>
      this.inTurn(undefined, (stop) => jail.run('analyse.py', input, analysisLimits, stop)),
    );
  }

  runTests(program: Program, signal?: AbortSignal): Promise<TestRun> {
    return this.runWithin(this.settings.timeLimitMs, program, signal);
  }

  expectRuns(language: Language, count = USUAL_RUNS): void {
    if (language === 'python' || this.closing.signal.aborted) return;
    void this.track(this.spares.fill(language, count));
    // A fault here comes again in the real call, which reports it.
    this.typescriptIsWarm ??= this.typescript.checkTypes(WARM_UP_CODE).catch(() => undefined);
  }

  async stubFor(language: Language, tests: string, kind: StubKind): Promise<string> {
    // Tests that cannot be read get an empty module, and their run then says what is wrong.
    return (await this.analyserFor(language).stub(language, tests, kind)) ?? '';
  }

  async checkTypes(language: Language, code: string): Promise<TypeProblem[]> {
    if (language !== 'typescript') return [];
    const message = 'The type check could not finish. Use simpler types.';
    return (await this.typescript.checkTypes(code)) ?? [{ line: 1, message }];
  }

  measureCoverage(program: Program, signal?: AbortSignal): Promise<ModuleCoverage | undefined> {
    const runner = this.runnerFor(program.language);
    return this.inTurn(signal, (stop) => runner.coverage(program, this.settings, stop));
  }

  async measureMutation(
    program: Program,
    { maxSeconds }: { maxSeconds: number },
    signal?: AbortSignal,
  ): Promise<MutationResult | undefined> {
    const { language, code } = program;
    const [baseline, mutants] = await Promise.all([
      this.runTests(program, signal),
      this.analyserFor(language).mutants(language, code),
    ]);
    if (!mutants || passedNames(baseline).length === 0) return undefined;
    const deadline = AbortSignal.timeout(Math.max(0, Math.ceil(maxSeconds * 1000)));
    const stop = signal ? AbortSignal.any([signal, deadline]) : deadline;
    return tryMutants({
      code,
      mutants,
      baseline,
      deadline,
      concurrency: this.settings.concurrency,
      run: (mutated, timeLimitMs) =>
        this.runWithin(timeLimitMs, { ...program, code: mutated }, stop),
    });
  }

  measureComplexity(language: Language, code: string): Promise<FunctionComplexity[] | undefined> {
    return this.analyserFor(language).complexity(language, code);
  }

  async health(): Promise<{ deno: PartHealth; python: PartHealth }> {
    this.sweep();
    const [deno, python] = await Promise.all([this.probe(this.deno), this.probe(this.python)]);
    return { deno, python };
  }

  healthFor(language: Language): Promise<PartHealth> {
    return this.probe(this.runnerFor(language));
  }

  async close(): Promise<void> {
    this.closing.abort(new UnavailableError('sandbox', 'The sandbox is shutting down.'));
    await Promise.allSettled([...this.active, ...this.probes.values(), this.typescript.stop()]);
  }

  private runnerFor(language: Language): Runner {
    return language === 'python' ? this.python : this.deno;
  }

  private analyserFor(language: Language): Analyser {
    return language === 'python' ? this.pythonAnalyser : this.typescript;
  }

  private async runWithin(
    timeLimitMs: number,
    program: Program,
    signal?: AbortSignal,
  ): Promise<TestRun> {
    const { language } = program;
    const limits = { ...this.settings, timeLimitMs };
    const run = await this.inTurn(
      signal,
      (stop) =>
        this.spares.run(program, timeLimitMs, stop) ??
        this.runnerFor(language).run(program, limits, stop),
    );
    this.logger.debug('Ran tests', { language, outcome: run.outcome, durationMs: run.durationMs });
    return run;
  }

  private inTurn<T>(
    signal: AbortSignal | undefined,
    job: (stop: AbortSignal) => Promise<T>,
  ): Promise<T> {
    this.sweep();
    // AbortSignal.any would leave a trace of every run on the long-lived signal.
    const stop = new AbortController();
    const sources = signal ? [signal, this.closing.signal] : [this.closing.signal];
    const follow = (): void => {
      const fired = sources.find(({ aborted }) => aborted);
      if (fired) stop.abort(fired.reason);
    };
    follow();
    for (const source of sources) source.addEventListener('abort', follow);
    return this.track(this.slots.use(stop.signal, () => job(stop.signal))).finally(() => {
      for (const source of sources) source.removeEventListener('abort', follow);
    });
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.active.add(work);
    return work.finally(() => this.active.delete(work));
  }

  private sweep(): void {
    if (Date.now() - this.sweptAt < SWEEP_EVERY_MS) return;
    this.sweptAt = Date.now();
    const { tempDir, timeLimitMs } = this.settings;
    this.track(removeStaleRunFolders(tempDir, timeLimitMs)).catch((error: unknown) =>
      this.logger.warn('Could not remove a stale sandbox folder', { error }),
    );
  }

  private probe(runner: Runner): Promise<PartHealth> {
    const known = this.probes.get(runner);
    if (known) return known;
    const limits = { ...this.settings, timeLimitMs: this.settings.analysisTimeLimitMs };
    const probe = runner.health(limits, this.closing.signal).catch((error: unknown) => {
      if (error instanceof PermanentError || error instanceof UnavailableError) {
        return { ok: false, detail: error.message };
      }
      this.logger.error('The sandbox probe failed', { error });
      return { ok: false, detail: 'The sandbox could not be probed. The log has the cause.' };
    });
    this.probes.set(runner, probe);
    void probe.then(({ ok }) => {
      if (!ok) setTimeout(() => this.probes.delete(runner), PROBE_AGAIN_MS).unref();
    });
    return probe;
  }
}
