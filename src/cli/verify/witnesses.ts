import { isSameValue } from '../../domain/sparc/agreement';
import { objectionsIn, type Objection } from '../../domain/sparc/behaviour';
import type { Dispute } from '../../domain/judge/evidence';
import { readSuiteRun, type RedProof } from '../../domain/sparc/gates';
import type { TestRunner } from '../../app/test-runner';
import type { Claims } from './evidence-file';

/** A delivered test file, and what it showed on the stubs in this replay. */
export interface ProvenSuite {
  tests: string;
  proof: RedProof;
}

/** Runs the delivered programs again, and gives the generated tests that all agree against. */
export async function groundsFromWitnesses(
  { sandbox }: TestRunner,
  { language, disputed }: Claims,
  programs: string[],
  generated: ProvenSuite,
  stronger: ProvenSuite[],
): Promise<Dispute[]> {
  if (programs.length < 2 && stronger.every(({ proof }) => proof.problem)) return [];
  const onOtherGrounds = disputed.filter(({ witnesses }) => !witnesses).map(({ test }) => test);
  const all: Objection[][] = [];
  for (const code of programs) {
    for (const { tests, proof } of stronger) {
      if (!readSuiteRun(proof, await sandbox.runTests({ language, code, tests })).green) return [];
    }
    const run = await sandbox.runTests({ language, code, tests: generated.tests });
    all.push(objectionsIn(generated.proof, run, onOtherGrounds) ?? []);
  }
  const who =
    programs.length > 1
      ? `${programs.length} programs that pass all else return`
      : 'the code, which passes all else, returns';
  return (all[0] ?? [])
    .filter(({ test, actual }) =>
      all.every((own) => own.some((it) => it.test === test && isSameValue(it.actual, actual))),
    )
    .map(({ test, expected, actual }) => ({
      test,
      reason: `It expects ${expected}, but ${who} ${actual}.`,
    }));
}
