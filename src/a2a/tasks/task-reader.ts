import type { Orchestrator } from '../../domain/ports/orchestrator';
import type { TaskStore, TaskView } from '../../domain/ports/task-store';
import { textOf } from '../../domain/content';
import { UnavailableError } from '../../domain/errors';
import type { Task } from '../../domain/task';
import type { LiveStatus } from '../../domain/workflow-contract';
import { taskNotFound } from '../errors';
import { showTask, type Showing } from '../wire/shown-task';
import type { ShownTask } from '../wire/wire';

export const STATUS_ONLY: TaskView = { historyLength: 0, includeArtifacts: false };

/** The log is the record: the workflow adds only what it knows of the state that the log shows. */
function withLiveStatus(task: Task, live: LiveStatus | undefined): Task {
  if (live?.state !== task.status.state) return task;
  const labels = { ...task.labels, ...live.labels, pendingInput: live.pendingInput };
  const stored = task.status.message && textOf(task.status.message);
  // The workflow does not know that its step is waiting for another worker's model, or for disk space.
  const { waitsForModel, waitsForRoom } = task.status.message?.metadata ?? {};
  if (waitsForModel || waitsForRoom) return { ...task, labels };
  if (live.state !== 'working' || !live.text || live.text === stored) return { ...task, labels };
  const message = {
    messageId: `${task.id}-live-${task.seq}`,
    role: 'agent' as const,
    parts: [{ kind: 'text' as const, text: live.text }],
    taskId: task.id,
    contextId: task.contextId,
  };
  return { ...task, labels, status: { ...task.status, message } };
}

/** Finds a caller's tasks. Another caller's are not found. */
export class TaskReader {
  /** Callers who ask about one task at one moment share a query. */
  private readonly queries = new Map<string, Promise<LiveStatus | undefined>>();

  constructor(
    private readonly tasks: TaskStore,
    private readonly orchestrator: Orchestrator,
  ) {}

  async get(caller: string, id: string, view?: TaskView): Promise<Task> {
    const task = await this.tasks.get(caller, id, view);
    if (!task) throw taskNotFound(id);
    return task;
  }

  /** Throws -32001 with every id that is not found. */
  async requireAll(caller: string, ids: string[]): Promise<void> {
    const distinct = [...new Set(ids)];
    const found = await Promise.all(distinct.map((id) => this.tasks.get(caller, id, STATUS_ONLY)));
    const missing = distinct.filter((_id, index) => !found[index]);
    if (missing.length > 0) throw taskNotFound(...missing);
  }

  async withLiveStatus(task: Task): Promise<Task> {
    const { state } = task.status;
    if (state !== 'working' && state !== 'input-required') return task;
    const key = `${task.id} ${task.seq}`;
    let query = this.queries.get(key);
    if (!query) {
      query = this.ask(task).finally(() => this.queries.delete(key));
      this.queries.set(key, query);
    }
    return withLiveStatus(task, await query);
  }

  show(task: Task, showing?: Showing): ShownTask {
    return showTask(task, { temporalUrl: this.orchestrator.uiUrl(task), ...showing });
  }

  private async ask(task: Task): Promise<LiveStatus | undefined> {
    try {
      return await this.orchestrator.liveStatus(task);
    } catch (error) {
      if (error instanceof UnavailableError) return undefined;
      throw error;
    }
  }
}
