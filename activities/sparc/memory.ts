import type { Workspace } from '../../src/domain/content';
import type { Json } from '../../src/domain/json';
import type { MemoryOptions } from '../../src/domain/sparc/options';
import type { SparcDependencies } from './dependencies';
import { TaskFiles } from './task-files';

export interface MemoryActivities {
  rememberSpecification(hash: string): Promise<void>;
  rememberError(error: string, stack: string): Promise<void>;
  rememberResult(options: MemoryOptions, summary: string, workspace: Workspace): Promise<void>;
}

const SPECIFICATION_TTL_SECONDS = 7200;
const ERROR_TTL_SECONDS = 86_400;

export function createMemoryActivities({ store }: SparcDependencies): MemoryActivities {
  async function note(
    { task }: TaskFiles,
    [namespace, suffix, ttlSeconds]: [string, string, number],
    data: Json,
  ): Promise<void> {
    const entry = { key: `${task.id}_${suffix}`, data, source: 'agent' as const };
    await store.memory.put({ owner: task.caller, namespace }, entry, ttlSeconds);
  }

  return {
    async rememberSpecification(hash) {
      const files = await TaskFiles.open(store);
      const markdown = await files.read(hash);
      await note(files, ['sparc', 'specification', SPECIFICATION_TTL_SECONDS], markdown);
    },

    async rememberError(error, stack) {
      const data = { error, stack, timestamp: new Date().toISOString() };
      await note(await TaskFiles.open(store), ['errors', 'error', ERROR_TTL_SECONDS], data);
    },

    async rememberResult(options, summary, workspace) {
      if (!options.store) return;
      const files = await TaskFiles.open(store);
      const texts = Object.entries(workspace).map(
        async ([name, hash]) => [name, await files.read(hash)] as const,
      );
      const artifacts = Object.fromEntries(await Promise.all(texts));
      const data = { taskId: files.task.id, summary, artifacts };
      const { key, ttlSeconds } = options.store;
      await store.memory.put(options, { key, data, source: 'agent' }, ttlSeconds);
    },
  };
}
