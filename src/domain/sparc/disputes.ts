import type { CallCheck, TestOutline } from '../ports/author';
import type { Dispute, SuiteKind } from '../judge/evidence';
import type { RedProof } from './gates';

export interface SourcedCheck extends CallCheck {
  /** Who says so, as in "the request". */
  source: string;
}

export interface OutlinedFile {
  file: string;
  tests: TestOutline[];
}

/** The checks of the calls for which all agree. */
export function withOneValue<Item extends CallCheck>(checks: Item[]): Item[] {
  const values = new Map<string, Set<string>>();
  for (const { call, expected } of checks) {
    values.set(call, (values.get(call) ?? new Set<string>()).add(expected));
  }
  return checks.filter(({ call }) => values.get(call)?.size === 1);
}

/** Within a caller's files a call may have several values, since tests can set up state. */
export function statedChecks(examples: CallCheck[], callerFiles: OutlinedFile[]): SourcedCheck[] {
  const fromTests = callerFiles.flatMap(({ file, tests }) =>
    tests.flatMap(({ checks }) => checks.map((check) => ({ ...check, source: file }))),
  );
  return [
    ...examples.map((check) => ({ ...check, source: 'the request' })),
    ...withOneValue(fromTests),
  ];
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
function disputesByEvidence(tests: TestOutline[], stronger: SourcedCheck[]): Dispute[] {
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

/** Every generated test that may be set aside before there is code, with its reason. */
export function groundsForDispute(
  generated: TestOutline[],
  { broken = [] }: RedProof,
  stronger: SourcedCheck[],
): Dispute[] {
  const isBroken = new Set(broken.map(({ test }) => test));
  const sound = generated.filter(({ name }) => !isBroken.has(name));
  return [...disputesByEvidence(sound, stronger), ...broken];
}

/** The same from a delivery's files alone, where the examples have become tests. */
export function groundsInDelivery(
  generated: TestOutline[],
  proof: RedProof,
  suites: (OutlinedFile & { suite: SuiteKind })[],
): Dispute[] {
  const examples = suites
    .filter(({ suite }) => suite === 'examples')
    .flatMap(({ tests }) => tests.flatMap(({ checks }) => checks));
  const callerFiles = suites.filter(({ suite }) => suite === 'caller-tests');
  return groundsForDispute(generated, proof, statedChecks(examples, callerFiles));
}
