import { setTimeout as sleep } from 'node:timers/promises';
import type { Program, TestRun } from '../../domain/ports/sandbox';
import type { Language } from '../../domain/language';
import type { SandboxSettings } from '../settings';
import { inRunFolder } from '../run-folder';
import { DenoProcess } from './deno-process';

// The model's request, and any run that is on its way already, go first.
const START_AFTER_MS = 100;
// Well below the age at which a run's folder counts as left behind.
const KEPT_MS = 120_000;

interface Spare {
  language: Language;
  /** Set once its process is there. */
  run?: (program: Program, timeLimitMs: number, signal: AbortSignal) => Promise<TestRun>;
}

/** Deno processes that are started while the model writes, so that a run need not wait for one. */
export class Spares {
  private readonly spares = new Set<Spare>();

  constructor(
    private readonly settings: SandboxSettings,
    private readonly closing: AbortSignal,
  ) {}

  /** Resolves once the processes that it started are used or gone. */
  async fill(language: Language, count: number): Promise<void> {
    const { length } = [...this.spares].filter((spare) => spare.language === language);
    const kept = Array.from({ length: count - length }, () => this.keep({ language }));
    // A run that finds no spare starts its own process, and reports whatever is wrong.
    await Promise.allSettled(kept);
  }

  /** Undefined when there is no spare. */
  run(program: Program, timeLimitMs: number, signal: AbortSignal): Promise<TestRun> | undefined {
    const spare = [...this.spares].find(
      ({ language, run }) => run && language === program.language,
    );
    return spare?.run?.(program, timeLimitMs, signal);
  }

  private async keep(spare: Spare): Promise<void> {
    this.spares.add(spare);
    try {
      await sleep(START_AFTER_MS, undefined, { signal: this.closing });
      const launch = { language: spare.language, limits: this.settings };
      await inRunFolder(this.settings.tempDir, (folder) =>
        DenoProcess.use(folder, launch, (deno) => this.offer(spare, deno)),
      );
    } finally {
      this.spares.delete(spare);
    }
  }

  private offer(spare: Spare, deno: DenoProcess): Promise<unknown> {
    this.closing.throwIfAborted();
    return new Promise((resolve) => {
      const withdraw = (run?: Promise<TestRun>): void => {
        this.spares.delete(spare);
        clearTimeout(timer);
        this.closing.removeEventListener('abort', giveUp);
        resolve(run);
      };
      const giveUp = (): void => withdraw();
      const timer = setTimeout(giveUp, KEPT_MS);
      this.closing.addEventListener('abort', giveUp);
      void deno.ended.then(giveUp);
      spare.run = (program, timeLimitMs, signal) => {
        const run = deno.run(program, timeLimitMs, signal);
        withdraw(run);
        return run;
      };
    });
  }
}
