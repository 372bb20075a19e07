import type { Dispute } from '../../../src/domain/sparc/evidence';
import { maySetAside, type RedProof } from '../../../src/domain/sparc/gates';
import type { Language } from '../../../src/domain/sparc/language';
import type { FrozenSuite } from '../../../src/domain/sparc/trial';
import { disputesByWitnesses } from '../../../src/domain/sparc/witnesses';
import { whileHeartbeating } from '../../heartbeat';
import type { SparcDependencies } from '../../dependencies';
import { TaskFiles } from '../../task/task-files';
import type { OnSandboxQueue } from '../../queues';

export interface Hearing {
  language: Language;
  generated: FrozenSuite;
  codeHashes: string[];
  /** The tests that have been set aside already. */
  disputed: string[];
}

export interface WitnessActivities {
  /** The tests that the programs agree against, and whether that many may be set aside. */
  hearWitnesses(hearing: Hearing): OnSandboxQueue<{ disputes: Dispute[]; allowed: boolean }>;
}

export function createWitnessActivities(deps: SparcDependencies): WitnessActivities {
  const { store, sandbox, author } = deps;
  return {
    hearWitnesses: ({ language, generated, codeHashes, disputed }) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const tests = await files.read(generated.hash);
        const proof = await files.readJson<RedProof>(generated.proofHash);
        const witnesses = await Promise.all(
          codeHashes.map(async (hash) => {
            const code = await files.read(hash);
            return { code, run: await sandbox.runTests({ language, code, tests }, signal) };
          }),
        );
        const outlines = author.reader.outlineTests(language, tests);
        const disputes = disputesByWitnesses(witnesses, { proof, outlines }, disputed);
        const all = [...disputed, ...disputes.map(({ test }) => test)];
        return { disputes, allowed: maySetAside(all, proof, outlines) };
      }),
  };
}
