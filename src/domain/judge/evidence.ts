import type { Judged } from './findings';
import type { RunOutcome } from '../ports/sandbox';
import type { Language } from '../language';

export const VERDICTS = [
  'passed',
  'passed-with-disputes',
  'passed-with-test-changes',
  'preserved',
  'tests-only',
  'untested',
  'failed',
] as const;

export type Verdict = (typeof VERDICTS)[number];

/** Where tests came from, strongest first. Those of the context's earlier tasks must pass, and prove nothing new. */
export const SUITE_KINDS = [
  'caller-tests',
  'repo-tests',
  'examples',
  'earlier-tests',
  'generated-tests',
] as const;

export type SuiteKind = (typeof SUITE_KINDS)[number];

/** One test file run against one program. */
export interface EvidenceRun {
  step: 'red' | 'green' | 'repair' | 'refactor';
  suite: SuiteKind;
  /** The artifact that holds the tests. */
  file: string;
  /** In red: the stub that stood in for the code. */
  stub?: 'throws' | 'returns-nothing';
  candidate?: number;
  testsSha256: string;
  codeSha256: string;
  outcome: RunOutcome;
  passed: number;
  failed: number;
  skipped: number;
  durationMs: number;
}

export interface EvidenceSuite {
  suite: SuiteKind;
  file: string;
  testsSha256: string;
  /** The tests that failed on a stub and make an assertion. */
  counted: string[];
  /** Whether the delivered code passes all of its tests that are not disputed. */
  met: boolean;
  /** Where its expected values come from. `agreement` is no proof of intent. 0.1.0 does not say. */
  valuesFrom?: 'caller' | 'earlier-task' | 'model' | 'agreement';
  /** For `agreement`: the candidates that returned them. */
  agreedBy?: number[];
}

export interface Dispute {
  test: string;
  reason: string;
  /** The delivered programs that agree against the test, where that is the ground. */
  witnesses?: { file: string; sha256: string }[];
}

/** A call on which candidates differ, which only the caller can settle. */
export interface Disagreement {
  call: string;
  /** The most common first. One with no candidates is a generated test's value. */
  choices: {
    value: string;
    candidates: number[];
    /** The SHA-256 of each of those candidates. */
    programs: string[];
    /** The artifact that holds the first. */
    file?: string;
  }[];
}

export interface Strength {
  coverage?: { coveredLines: number; totalLines: number; uncoveredLines: number[] };
  mutation?: {
    killed: number;
    survived: number;
    notTried: number;
    survivors?: { line: number; change: string }[];
  };
}

export interface Authorship {
  engine: 'agent' | 'steps';
  /** What the model says that it left undone. */
  authorNotes: string[];
}

/** The content of `evidence.json`. Only `authorNotes` is a model's word on its own work. */
export interface Evidence extends Partial<Judged>, Partial<Authorship> {
  formatVersion: 1;
  language: Language;
  model: string;
  verdict: Verdict;
  basis: SuiteKind | 'none';
  /** The delivered code that the verdict judges. */
  code?: { file: string; sha256: string };
  suites: EvidenceSuite[];
  runs: EvidenceRun[];
  disputed: Dispute[];
  /** What the candidates of a failed task disagree on. An example that answers it lets a retry go on. */
  question?: Disagreement;
  notVerified: string[];
  /** How much of the code the tests exercise. It says nothing of whether the code is right. */
  strength?: Strength;
  /** What refinement had found when a later phase failed the task. */
  verdictBeforeFailure?: Verdict;
}
