import type { PartHealth } from '../domain/ports/health';
import type {
  ModuleCoverage,
  FunctionComplexity,
  Program,
  StubKind,
  TestRun,
} from '../domain/ports/sandbox';
import type { Language } from '../domain/language';
import type { Limits } from './supervisor';

/** Replaces `start` to `end` of the code, counted in UTF-16 units, with `replacement`. */
export interface ModuleMutant {
  line: number;
  start: number;
  end: number;
  replacement: string;
}

/** Runs a language's suites in isolation. */
export interface Runner {
  run(program: Program, limits: Limits, signal: AbortSignal): Promise<TestRun>;
  coverage(
    program: Program,
    limits: Limits,
    signal: AbortSignal,
  ): Promise<ModuleCoverage | undefined>;
  health(limits: Limits, signal: AbortSignal): Promise<PartHealth>;
}

/** Reads a language's code without running it. Undefined means that the code could not be read. */
export interface Analyser {
  stub(language: Language, tests: string, kind: StubKind): Promise<string | undefined>;
  complexity(language: Language, code: string): Promise<FunctionComplexity[] | undefined>;
  mutants(language: Language, code: string): Promise<ModuleMutant[] | undefined>;
}
