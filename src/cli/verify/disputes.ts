import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TestOutline } from '../../domain/ports/author';
import { codeFiles } from '../../domain/sparc/artifacts';
import { groundsInDelivery, type OutlinedFile } from '../../domain/sparc/disputes';
import type { Dispute, SuiteKind } from '../../domain/judge/evidence';
import { disputeAllowance, maySetAside, type RedProof } from '../../domain/sparc/gates';
import type { TestRunner } from '../../app/test-runner';
import { checkFile, sha256, type ReportLine } from './delivered-files';
import type { Claims } from './evidence-file';

export type OutlinedSuite = OutlinedFile & { suite: SuiteKind };

const wrong = (text: string): ReportLine => ({ result: 'wrong', text });

/** Finds the grounds for each test that was set aside again. The claimed reasons count for nothing. */
export function checkDisputes(
  disputed: string[],
  outlines: TestOutline[],
  proof: RedProof,
  others: OutlinedSuite[],
  outvoted: Dispute[],
): ReportLine[] {
  if (disputed.length === 0) return [];
  const grounds = new Map(
    [...outvoted, ...groundsInDelivery(outlines, proof, others)].map(({ test, reason }) => [
      test,
      reason,
    ]),
  );
  const checks = disputed.map((name): ReportLine => {
    const reason = grounds.get(name);
    if (reason) return { result: 'ok', text: `"${name}" is set aside: ${reason}` };
    return wrong(
      `"${name}" is set aside, but it is sound and no example or caller's test contradicts it, and its witnesses do not agree against it`,
    );
  });
  const total = proof.tests.length;
  const limit = { byCode: outvoted.length > 0 };
  const allowed = disputeAllowance(total, limit);
  if (disputed.length > allowed) {
    checks.push(wrong(`${disputed.length} of ${total} tests are set aside; ${allowed} may be`));
  } else if (!maySetAside(disputed, proof, outlines, limit)) {
    checks.push(wrong('a test that is set aside shares its name, or is the only one that is red'));
  }
  return checks;
}

/** The README's command runs the copy of the generated tests that lacks those set aside. */
export function checkUndisputedCopy(
  folder: string,
  { language, disputed }: Claims,
  generated: string | undefined,
  runner: TestRunner,
): ReportLine[] {
  if (disputed.length === 0) return [];
  if (generated === undefined) return [wrong('tests are set aside, but none were generated')];
  const name = codeFiles(language).undisputed;
  if (!existsSync(join(folder, name))) return [];
  const rest = runner.removeTests(
    language,
    generated,
    disputed.map(({ test }) => test),
  );
  return [checkFile(folder, name, [sha256(rest)]).check];
}
