import type { Check, TestOutline } from '../ports/author';
import type { Dispute } from './evidence';

export interface SourcedCheck extends Check {
  /** Who says so, as in "the request". */
  source: string;
}

/** The first call for which two checks expect different values, as a sentence. */
export function contradictionIn(checks: SourcedCheck[]): string | undefined {
  const seen = new Map<string, SourcedCheck>();
  for (const check of checks) {
    const first = seen.get(check.call) ?? check;
    seen.set(check.call, first);
    if (first.expected !== check.expected) {
      return `${check.call} is ${first.expected} in ${first.source} and ${check.expected} in ${check.source}`;
    }
  }
  return undefined;
}

/** Generated tests that expect another value for a call than stronger evidence does. */
export function disputesByEvidence(tests: TestOutline[], stronger: SourcedCheck[]): Dispute[] {
  const known = new Map(stronger.map((check) => [check.call, check]));
  return tests.flatMap(({ name, checks }) => {
    for (const { call, expected } of checks) {
      const other = known.get(call);
      if (other && other.expected !== expected) {
        const reason = `It expects ${call} to be ${expected}, but ${other.source} says ${other.expected}.`;
        return [{ test: name, reason }];
      }
    }
    return [];
  });
}
