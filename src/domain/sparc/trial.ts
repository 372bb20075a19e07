import { SUITE_KINDS, type SuiteKind } from '../judge/evidence';

/** A test file that has been through red. Its hash is what freezes it. */
export interface FrozenSuite {
  kind: SuiteKind;
  file: string;
  hash: string;
  /** The stored `RedProof`. */
  proofHash: string;
  isRed: boolean;
  /** The candidates whose behaviour it records. */
  agreedBy?: number[];
}

export interface SuiteResult {
  kind: SuiteKind;
  green: boolean;
  /** Positions of the failing tests, since a caller's file may hold thousands of names. */
  failing: number[];
}

/** One program run against every frozen suite. */
export interface Trial {
  candidate: number;
  codeHash: string;
  /** In the order of the suites. */
  results: SuiteResult[];
  passed: number;
  failed: number;
  typeProblems: number;
  /** The first thing that went wrong, in a line. */
  headline?: string;
  /** The stored failure output, for a repair. */
  failuresHash: string;
  /** The stored `EvidenceRun`s. */
  runsHash: string;
  /** The stored `TestRun` of each suite. */
  casesHash: string;
  /** The stored `Ballot`, of a program that meets the caller's values and needs others to agree. */
  ballotHash?: string;
}

export function isGreen(trial: Trial): boolean {
  return trial.results.length > 0 && trial.results.every(({ green }) => green);
}

function faults(trial: Trial, kind: SuiteKind): number {
  return trial.results
    .filter((result) => result.kind === kind && !result.green)
    .reduce((sum, { failing }) => sum + Math.max(1, failing.length), 0);
}

/** Ranks by the strongest evidence on which the two differ. */
export function isBetter(trial: Trial, other: Trial): boolean {
  for (const kind of SUITE_KINDS) {
    const difference = faults(trial, kind) - faults(other, kind);
    if (difference !== 0) return difference < 0;
  }
  return false;
}

/** Whether a test that passed `before` fails `after`, other than for a gain on stronger evidence. */
export function losesGround(before: Trial, after: Trial): boolean {
  const gained = SUITE_KINDS.findIndex((kind) => faults(after, kind) < faults(before, kind));
  return after.results.some((result, index) => {
    if (gained >= 0 && SUITE_KINDS.indexOf(result.kind) > gained) return false;
    const earlier = before.results[index];
    if (!earlier || (!earlier.green && earlier.failing.length === 0)) return false;
    const failedBefore = new Set(earlier.failing);
    return (earlier.green && !result.green) || result.failing.some((id) => !failedBefore.has(id));
  });
}
