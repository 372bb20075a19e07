import type { ArtifactHashes } from '../../src/domain/content';
import { keepError, keepSpecification } from '../../src/domain/sparc/agent-memory';
import type { MemoryOptions } from '../../src/domain/sparc/options';
import type { SparcDependencies } from '../dependencies';
import { TaskFiles } from './task-files';
import type { Quick } from '../queues';

export interface MemoryActivities {
  rememberSpecification(hash: string): Quick<void>;
  rememberError(error: string, phase?: string): Quick<void>;
  rememberResult(options: MemoryOptions, summary: string, hashes: ArtifactHashes): Quick<void>;
}

export function createMemoryActivities({ store }: SparcDependencies): MemoryActivities {
  return {
    async rememberSpecification(hash) {
      const files = await TaskFiles.open(store);
      await keepSpecification(store.memory, files.task, await files.read(hash));
    },

    async rememberError(error, phase) {
      const { task } = await TaskFiles.open(store);
      await keepError(store.memory, task, error, phase);
    },

    async rememberResult(options, summary, hashes) {
      if (!options.store) return;
      const files = await TaskFiles.open(store);
      const texts = Object.entries(hashes).map(
        async ([name, hash]) => [name, await files.read(hash)] as const,
      );
      const artifacts = Object.fromEntries(await Promise.all(texts));
      const data = { taskId: files.task.id, summary, artifacts };
      const { key, ttlSeconds } = options.store;
      await store.memory.put(options, { key, data, source: 'agent' }, ttlSeconds);
    },
  };
}
