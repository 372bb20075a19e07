import { disputeAllowance } from './gates';
import type { SuiteResult, Trial } from './trial';

/**
 * What stands behind the generated tests that a program fails.
 * - `trusted`: stronger evidence or many tests fault the program, or another candidate passes them.
 * - `unsupported`: only their own expected values speak against it.
 * - `contested`: another candidate returns the very same value against one of them.
 */
export type Standing = 'trusted' | 'unsupported' | 'contested';

const isGenerated = ({ kind }: SuiteResult): boolean => kind === 'generated-tests';

/** The result on the generated tests, of a program that meets all stronger evidence. */
function lastHurdle({ results }: Trial): SuiteResult | undefined {
  return results.every((result) => result.green || isGenerated(result))
    ? results.find(isGenerated)
    : undefined;
}

/** `candidates` were drawn apart from each other, and none has been repaired. */
export function standingOfFailures(trial: Trial, candidates: Trial[]): Standing {
  const own = lastHurdle(trial);
  // A crash or a hang is the program's own fault; only a value can be a matter of opinion.
  const doubted = Object.entries(own?.returned ?? {}).map(([at, value]) => ({ at: +at, value }));
  if (!own || doubted.length === 0) return 'trusted';
  const hasStrongerEvidence = trial.results.length > 1;
  const few = Math.min(own.size - 1, Math.max(1, disputeAllowance(own.size)));
  if (!hasStrongerEvidence && own.failing.length > few) return 'trusted';

  const others = candidates
    .filter(({ candidate }) => candidate !== trial.candidate)
    .flatMap((other) => lastHurdle(other) ?? []);
  const open = doubted.filter(({ at }) => others.every(({ failing }) => failing.includes(at)));
  if (open.length === 0) return 'trusted';
  const isShared = open.some(({ at, value }) => others.some((o) => o.returned?.[at] === value));
  return isShared ? 'contested' : 'unsupported';
}
