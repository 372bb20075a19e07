import type { Language } from '../../src/domain/language';

export interface EvalTask {
  id: string;
  language: Language;
  /** All that any arm is told. */
  request: string;
  /** Where the data gives it. */
  functionName?: string;
  /** A test file that imports `implementation`. Only the grader sees it. */
  hiddenTests: string;
  /** Programs known to be right and wrong, for checking the grader. */
  solution?: string;
  wrongSolution?: string;
}
