import type { Verdict } from './evidence';
import type { FindingKind } from './findings';

/** What a workflow is told of a judgement. All that is large stays in the store. */
export interface Ruling {
  /** The stored `Judgement`. */
  hash: string;
  verdict: Verdict;
  /** Why the verdict is `failed`, in a line. */
  headline?: string;
  /** For the author: what failed, in the runner's words. */
  failuresHash: string;
  /** If tests of the base change: which, and how, for whoever must allow it. */
  testChanges?: string;
  /** How far it got. -1 if it was refused unrun. */
  stepsPassed: number;
  /** Of what blocks. */
  kinds: FindingKind[];
  hidesTests: boolean;
  faultCount: number;
  /** A short hash of the name of each of the first faults. */
  faultIds: string[];
}

/** Lower is closer to a passing verdict. A run that hides its tests is farther than any that shows them. */
function distanceOf({ verdict, stepsPassed, hidesTests, faultCount }: Ruling): number[] {
  return [Number(verdict === 'failed'), -stepsPassed, Number(hidesTests), faultCount];
}

export function isCloser(ruling: Ruling, other: Ruling): boolean {
  const theirs = distanceOf(other);
  const differences = distanceOf(ruling).map((part, at) => part - (theirs[at] ?? 0));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

/** A repair is kept only if it comes closer, and breaks no test that was seen to pass before it. */
export function gainsOn(before: Ruling, after: Ruling): boolean {
  if (!isCloser(after, before)) return false;
  const sawTheSame = after.stepsPassed === before.stepsPassed && !before.hidesTests;
  return !sawTheSame || after.faultIds.every((id) => before.faultIds.includes(id));
}
