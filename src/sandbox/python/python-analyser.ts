import type { FunctionComplexity, StubKind } from '../../domain/ports/sandbox';
import type { Language } from '../../domain/language';
import type { Exit } from '../supervisor';
import type { Analyser, ModuleMutant } from '../language-tools';

/** Reads Python with Python's own parser. Even parsing is done in the jail. */
export class PythonAnalyser implements Analyser {
  constructor(private readonly analyse: (request: object) => Promise<Exit>) {}

  stub(_language: Language, text: string, kind: StubKind): Promise<string | undefined> {
    return this.ask({ job: 'stub', text, kind });
  }

  complexity(_language: Language, text: string): Promise<FunctionComplexity[] | undefined> {
    return this.ask({ job: 'complexity', text });
  }

  mutants(_language: Language, text: string): Promise<ModuleMutant[] | undefined> {
    return this.ask({ job: 'mutants', text });
  }

  private async ask<T>(request: object): Promise<T | undefined> {
    const { code, limit, stdout } = await this.analyse(request);
    return code === 0 && !limit ? (JSON.parse(stdout) as T) : undefined;
  }
}
