import type { Check, TestOutline } from '../ports/author';
import type { Dispute } from './evidence';
import type { Trial } from './trial';

/** Candidates that must differ from each other, and agree, to outvote a generated test. */
export const WITNESSES = 3;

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

function testifies(trial: Trial, allowance: number): boolean {
  const stronger = trial.results.filter(({ kind }) => kind !== 'generated-tests');
  return (
    stronger.length > 0 &&
    stronger.every(({ green }) => green) &&
    trial.objections.length > 0 &&
    trial.objections.length <= allowance &&
    trial.objections.every(({ actual }) => actual !== undefined)
  );
}

/**
 * Generated tests that are outvoted: candidates that really differ pass the stronger evidence and
 * every other test, and return one and the same value against them.
 */
export function disputesByAgreement(
  drawn: Trial[],
  allowance: number,
): { disputes: Dispute[]; witness: Trial } | undefined {
  const camps = new Map<string, Map<string, Trial>>();
  for (const trial of drawn.filter((each) => testifies(each, allowance))) {
    const testimony = JSON.stringify(trial.objections);
    const camp = camps.get(testimony) ?? new Map<string, Trial>();
    camps.set(testimony, camp);
    if (!camp.has(trial.shape)) camp.set(trial.shape, trial);
    const [witness] = camp.values();
    if (!witness || camp.size < WITNESSES) continue;
    const disputes = witness.objections.map(({ test, expected, actual }) => ({
      test,
      reason: `It expects ${expected}, but ${camp.size} different candidates that pass everything else return ${actual}.`,
    }));
    return { disputes, witness };
  }
  return undefined;
}
