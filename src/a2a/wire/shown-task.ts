import type { JsonObject } from '../../domain/json';
import type { TaskView } from '../../domain/ports/task-store';
import { SPARC_WORKFLOW, type SparcTaskOptions } from '../../domain/sparc/options';
import type { Task, TaskMetrics, TaskRecord } from '../../domain/task';
import { withoutArchives } from '../sparc/repository';
import type { ShownTask } from './wire';

const NOTHING_USED: TaskMetrics = {
  durationMs: 0,
  modelCalls: 0,
  inputTokens: 0,
  outputTokens: 0,
  phases: {},
};

export interface Showing extends TaskView {
  temporalUrl?: string;
  /** A task that is shown alone also has its metrics as `currentMetrics`. */
  isListed?: boolean;
}

export function sparcOptionsOf(task: TaskRecord): SparcTaskOptions | undefined {
  return task.workflowType === SPARC_WORKFLOW
    ? (task.options as unknown as SparcTaskOptions)
    : undefined;
}

export function showTask(task: Task, showing: Showing = {}): ShownTask {
  const { historyLength = Infinity, includeArtifacts = true } = showing;
  const metrics = (task.metrics ?? NOTHING_USED) as unknown as JsonObject;
  return {
    id: task.id,
    contextId: task.contextId,
    status: task.status,
    history:
      historyLength === 0 ? undefined : task.history.slice(-historyLength).map(withoutArchives),
    artifacts: includeArtifacts ? task.artifacts : undefined,
    metadata: {
      sparc: {
        ...task.labels,
        workflowId: task.workflowId,
        temporalUrl: showing.temporalUrl,
        predecessor: task.predecessorId,
        successor: task.successorId,
      },
      metrics,
      currentMetrics: showing.isListed ? undefined : metrics,
      memoryKey: sparcOptionsOf(task)?.memory?.store?.key,
    },
  };
}
