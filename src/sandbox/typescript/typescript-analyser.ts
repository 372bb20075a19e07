import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { FunctionComplexity, StubKind, TypeProblem } from '../../domain/ports/sandbox';
import type { Language } from '../../domain/language';
import { Slots } from '../slots';
import type { Analyser, ModuleMutant } from '../language-tools';
import type { AnalysisRequest } from './analysis-thread';

const HEAP_MB = 512;

/** Keeps TypeScript's compiler warm in one thread, so that it never blocks the event loop. */
export class TypeScriptAnalyser implements Analyser {
  private readonly turns = new Slots(1);
  private thread?: Worker;

  constructor(
    private readonly timeLimitMs: number,
    private readonly closing: AbortSignal,
  ) {}

  stub(language: Language, text: string, kind: StubKind): Promise<string | undefined> {
    return this.ask({ job: 'stub', language, text, kind });
  }

  complexity(language: Language, text: string): Promise<FunctionComplexity[] | undefined> {
    return this.ask({ job: 'complexity', language, text });
  }

  mutants(language: Language, text: string): Promise<ModuleMutant[] | undefined> {
    return this.ask({ job: 'mutants', language, text });
  }

  checkTypes(text: string): Promise<TypeProblem[] | undefined> {
    return this.ask({ job: 'types', language: 'typescript', text });
  }

  async stop(): Promise<void> {
    const { thread } = this;
    this.thread = undefined;
    await thread?.terminate();
  }

  /** Undefined when the code takes the compiler too much time, memory or stack. */
  private ask<T>(request: AnalysisRequest): Promise<T | undefined> {
    return this.turns.use(this.closing, async () => {
      const thread = (this.thread ??= this.start());
      const giveUp = new AbortController();
      const abort = (): void => giveUp.abort();
      const timer = setTimeout(abort, this.timeLimitMs);
      this.closing.addEventListener('abort', abort);
      try {
        thread.postMessage(request);
        const [answer] = (await once(thread, 'message', { signal: giveUp.signal })) as [T];
        return answer;
      } catch (error) {
        await this.stop();
        this.closing.throwIfAborted();
        const { code, name } = error as NodeJS.ErrnoException;
        const tooMuch = code === 'ERR_WORKER_OUT_OF_MEMORY' || name === 'RangeError';
        if (giveUp.signal.aborted || tooMuch) return undefined;
        throw error;
      } finally {
        clearTimeout(timer);
        this.closing.removeEventListener('abort', abort);
      }
    });
  }

  private start(): Worker {
    const file = require.resolve('#dist/src/sandbox/typescript/analysis-thread.js');
    const thread = new Worker(file, { resourceLimits: { maxOldGenerationSizeMb: HEAP_MB } });
    // The request in flight hears of an error; one that comes later must not end the process.
    thread.on('error', () => undefined).unref();
    return thread;
  }
}
