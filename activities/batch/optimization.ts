import type { Optimization, TestedCode } from '../../src/domain/batch/results';
import type { Language } from '../../src/domain/language';
import type { Trial } from '../../src/domain/sparc/trial';
import { whileHeartbeating } from '../heartbeat';
import type { SparcDependencies } from '../dependencies';
import { TaskFiles } from '../task/task-files';
import { type DeliveredWork, readDelivery, type StoredCode, unsuitable } from './delivery';
import { measureCode } from './measuring';
import type { OnSandboxQueue, Quick } from '../queues';

export type TestedDelivery = Pick<DeliveredWork, 'brief' | 'suites' | 'disputed'> & {
  code: StoredCode;
};

type Tested = Pick<Trial, 'codeHash' | 'passed' | 'failed'> & { file: string };

export interface Comparison extends Omit<Optimization, 'before' | 'after'> {
  language: Language;
  before: Tested;
  /** Absent when the code stays as it was. */
  after?: Tested;
}

export interface OptimizationActivities {
  findTestedCode(taskId: string): Quick<TestedDelivery>;
  /** Measures both versions, and gives the hash of the `Optimization`. */
  compareCode(comparison: Comparison): OnSandboxQueue<string>;
}

export function createOptimizationActivities(deps: SparcDependencies): OptimizationActivities {
  const { store, sandbox } = deps;
  return {
    async findTestedCode(taskId) {
      const files = await TaskFiles.open(store);
      const { brief, code, suites, disputed } = await readDelivery(store, files, taskId);
      if (!code) throw unsuitable(`Task ${taskId} has no code to refactor.`);
      if (suites.length === 0) {
        throw unsuitable(`Task ${taskId} has no frozen tests that could guard a refactoring.`);
      }
      return { brief, code, suites, disputed };
    },

    compareCode: ({ language, ...comparison }) =>
      whileHeartbeating(async () => {
        const files = await TaskFiles.open(store);
        async function measure({ file, codeHash, passed, failed }: Tested): Promise<TestedCode> {
          const code = await files.read(codeHash);
          const measured = await measureCode(sandbox, language, { file, hash: codeHash }, code);
          return { ...measured, tests: { passed, failed } };
        }
        const before = await measure(comparison.before);
        const after = comparison.after ? await measure(comparison.after) : before;
        return files.putJson({ ...comparison, before, after } satisfies Optimization);
      }),
  };
}
