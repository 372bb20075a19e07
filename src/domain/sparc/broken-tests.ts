import type { TestOutline } from '../ports/author';
import type { Dispute } from '../judge/evidence';
import type { CompletedRun } from './hanging-tests';

const OWN_FAULT =
  /^(?:(?:Reference|Name)Error: .* is not defined|ModuleNotFoundError: |FixtureLookupError)/;
const IN_THE_CODE = /\(line \d+ of the implementation\)/;

/**
 * The tests that fail for a fault of their own, whatever the code. The source is read too, since a
 * stub can stop a test before it gets to the faulty line.
 */
export function brokenTests(
  stubRuns: CompletedRun[],
  outlines: Pick<TestOutline, 'name' | 'unbound'>[],
): Dispute[] {
  const reasons = new Map<string, string>();
  const unbound = new Map(outlines.map(({ name, unbound }) => [name, unbound?.[0]]));
  for (const { name, message = '' } of stubRuns.flatMap(({ cases }) => cases)) {
    const missing = unbound.get(name) ?? unbound.get(name.split('[')[0] ?? '');
    if (missing) {
      reasons.set(name, `It uses ${missing}, which the file neither declares nor imports.`);
    } else if (OWN_FAULT.test(message) && !IN_THE_CODE.test(message)) {
      const error = message.startsWith('Fixture') ? 'a missing fixture' : message.split('\n')[0];
      reasons.set(name, `It fails by itself, on ${error?.replace(/\.$/, '')}.`);
    }
  }
  const endless = stubRuns[0]?.stopped?.test;
  if (endless !== undefined && stubRuns.every(({ stopped }) => stopped?.test === endless)) {
    reasons.set(endless, 'It never ends, even on empty stubs.');
  }
  return [...reasons].map(([test, reason]) => ({ test, reason }));
}

/** A dispute as a clause that names its test. */
export function asClause({ test, reason }: Dispute): string {
  return reason.replace(/^It/, () => `the test "${test}"`).replace(/\.$/, '');
}
