import type { CallCheck } from '../../domain/ports/author';
import type { Language } from '../../domain/language';

export interface TestTarget {
  language: Language;
  /** What the tests import from the implementation; empty when that is not known. */
  names: readonly string[];
}

export interface Example extends CallCheck {
  /** The request's own words. */
  source: string;
}

export interface TestDescription {
  /** Suite and test names, joined by " > ". */
  name: string;
  asserts: boolean;
  source: string;
  checks: CallCheck[];
  /** Names that it uses and that nothing declares or imports. */
  unbound: string[];
}

export interface DeclaredInterface {
  names: string[];
  signatures: string[];
}

export interface Signature {
  name: string;
  signature: string;
}

export interface Span {
  start: number;
  end: number;
}

export interface LocatedTest extends TestDescription, Span {}

/** What a piece of a reply holds. */
export interface Outline {
  /** Top-level names that it defines, not counting imports and signatures without a body. */
  declared: string[];
  /** Those of them that are functions or classes. */
  callables: string[];
  hasTests: boolean;
  parses: boolean;
}

/** All that reading needs to know about one language. */
export interface Syntax {
  /** The labels that a fence of this language may carry. */
  labels: RegExp;
  /** Matches a line that can open a file. */
  opening: RegExp;
  outline(code: string): Outline;
  mendCode(code: string, names: readonly string[]): string;
  mendTests(tests: string, names: readonly string[]): string;
  dropUnfinishedTest(tests: string): string;
  importedNames(tests: string): string[];
  locateTests(tests: string): LocatedTest[];
  removeTests(tests: string, unwanted: readonly Span[]): string;
  signatures(code: string): Signature[];
  /** The word that declares a function. */
  functionKeyword: string;
  writeTests(checks: readonly CallCheck[]): string;
}
