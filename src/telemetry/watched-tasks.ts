import type { StatusChange } from '../domain/events';
import type { TaskStore } from '../domain/ports/task-store';
import { hasEnded, type TaskState } from '../domain/task';
import type { Instruments } from './instruments';
import { currentScope } from './scope';

/**
 * Counts a task where its start and its end are committed. The store takes each once, so replays,
 * repeated activities and other replicas add nothing.
 */
export function watchTasks(tasks: TaskStore, { metrics, tracer, logger }: Instruments): TaskStore {
  const create: TaskStore['create'] = async (task) => {
    const result = await tasks.create({ ...task, traceparent: currentScope()?.traceparent });
    if (result.created) {
      metrics.created.inc();
      logger.info('Stored a task', { taskId: task.id, caller: task.caller, skill: task.skill });
    }
    return result;
  };

  async function reportEnding(taskId: string, state: TaskState): Promise<void> {
    // The ending is committed, and must not fail for the sake of its report.
    const task = await tasks.record(taskId).catch(() => undefined);
    metrics.countEnding(state, task);
    if (task) tracer?.sendWorkflowSpan(task);
    const { phases, ...usage } = task?.metrics ?? {};
    logger.info('A task ended', { taskId, state, verdict: task?.labels.verdict, ...usage });
  }

  return {
    ...tasks,
    create,

    async append(taskId, key, events, condition) {
      const result = await tasks.append(taskId, key, events, condition);
      const ending = events.find(
        (event): event is StatusChange => event.kind === 'status' && hasEnded(event.status.state),
      );
      if (ending && result === 'written') await reportEnding(taskId, ending.status.state);
      return result;
    },

    async taskOfRun(run, origin) {
      const task = await tasks.taskOfRun(run, origin);
      // After a Reset the workflow's id is no longer its task's.
      const scope = currentScope();
      if (task && scope?.workflowId === run.workflowId) scope.taskId = task.id;
      return task;
    },
  };
}
