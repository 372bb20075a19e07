import type { Json } from '../json';
import type { MemoryStore } from '../ports/memory-store';
import type { TaskRecord } from '../task';

type Owner = Pick<TaskRecord, 'id' | 'caller'>;

const SPECIFICATION = { namespace: 'sparc', suffix: 'specification', ttlSeconds: 7200 };
const ERROR = { namespace: 'errors', suffix: 'error', ttlSeconds: 86_400 };

async function keep(
  memory: MemoryStore,
  task: Owner,
  { namespace, suffix, ttlSeconds }: typeof ERROR,
  data: Json,
): Promise<void> {
  const entry = { key: `${task.id}_${suffix}`, data, source: 'agent' as const };
  await memory.put({ owner: task.caller, namespace }, entry, ttlSeconds);
}

export function keepSpecification(memory: MemoryStore, task: Owner, text: string): Promise<void> {
  return keep(memory, task, SPECIFICATION, text);
}

/** The stack names the task's phase, since the frames of a real one would hold host paths. */
export function keepError(
  memory: MemoryStore,
  task: Owner,
  error: string,
  phase = 'preparation',
): Promise<void> {
  const stack = `Error: ${error}\n    in ${phase}`;
  return keep(memory, task, ERROR, { error, stack, timestamp: new Date().toISOString() });
}
