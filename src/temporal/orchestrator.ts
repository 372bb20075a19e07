import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import { TaskFullError } from '../domain/errors';
import type { Json } from '../domain/json';
import { asMarkdownText } from '../domain/operator-view';
import type { SignalName, Orchestrator } from '../domain/ports/orchestrator';
import type { Logger } from '../domain/ports/logger';
import { memoFor } from '../domain/sparc/revision';
import { hasEnded, type TaskRecord } from '../domain/task';
import {
  type LiveStatus,
  type Resumption,
  SIGNALS,
  STATUS_QUERY,
  type TaskInput,
} from '../domain/workflow-contract';
import { grpcErrorOf, type TemporalConnection } from './connection';
import { temporalHealth } from './health';
import { SearchAttributes } from './search-attributes';
import { TEMPORAL_DEFAULTS } from './settings';

// Temporal allows a summary 400 bytes, its encoding included.
const SUMMARY_BYTES = 300;
// What a task loses when its worker dies in the middle of a workflow task.
const WORKFLOW_TASK_TIMEOUT = '5 seconds';
// A run takes 10,000 signals, unless the server says otherwise.
const SIGNAL_LIMIT = /limit for signal events/;

export function createOrchestrator(temporal: TemporalConnection, logger: Logger): Orchestrator {
  const { namespace, taskQueue, uiUrl } = temporal.settings;
  const { queryTimeoutMs = TEMPORAL_DEFAULTS.queryTimeoutMs } = temporal.settings;
  const attributes = new SearchAttributes(temporal, logger);
  void attributes.register();

  async function start(task: TaskRecord, summary: string, resume?: Resumption): Promise<void> {
    const { id: taskId, contextId, caller, skill, options } = task;
    const input: TaskInput = { taskId, contextId, caller, skill, options, resume };
    try {
      await attributes.startWith(task, async (typedSearchAttributes) => {
        await temporal.call((client) =>
          client.workflow.start(task.workflowType, {
            workflowId: task.workflowId,
            taskQueue,
            args: [input],
            memo: memoFor(task.workflowType),
            workflowIdReusePolicy: resume ? 'ALLOW_DUPLICATE_FAILED_ONLY' : 'REJECT_DUPLICATE',
            workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
            staticSummary: asMarkdownText(summary, SUMMARY_BYTES) || undefined,
            typedSearchAttributes,
          }),
        );
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
  }

  async function send(task: TaskRecord, name: SignalName, argument?: Json): Promise<boolean> {
    // A Reset sends old signals again. Naming the task keeps its cancel from ending the successor.
    const payload = name === SIGNALS.cancel ? { taskId: task.id } : argument;
    const args = payload === undefined ? [] : [payload];
    try {
      await temporal.call(async (client) => {
        const workflow = client.workflow.getHandle(task.workflowId);
        try {
          await workflow.signal(name, ...args);
        } catch (error) {
          if (!SIGNAL_LIMIT.test(grpcErrorOf(error)?.details ?? '')) throw error;
          if (name !== SIGNALS.cancel) throw new TaskFullError(task.id);
          await workflow.cancel();
        }
      });
      return true;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return false;
      throw error;
    }
  }

  return {
    start,

    async signal(task, name, argument) {
      if (isSuperseded(task)) return false;
      if (await send(task, name, argument)) return true;
      if (task.status.state !== 'submitted' || name === SIGNALS.cancel) return false;
      // The signal came before the start, or the start was lost.
      await start(task, task.skill);
      return send(task, name, argument);
    },

    async liveStatus(task) {
      if (isSuperseded(task)) return undefined;
      return temporal
        .call(
          (client) => client.workflow.getHandle(task.workflowId).query<LiveStatus>(STATUS_QUERY),
          queryTimeoutMs,
        )
        .catch(() => undefined);
    },

    uiUrl(task) {
      if (uiUrl === undefined) return undefined;
      const path = ['namespaces', namespace, 'workflows', task.workflowId].map(encodeURIComponent);
      return [uiUrl.replace(/\/$/, ''), ...path].join('/');
    },

    health: () => temporalHealth(temporal),
  };
}

/** After a Reset, the workflow's latest run belongs to the successor. */
function isSuperseded(task: TaskRecord): boolean {
  return task.successorId !== undefined && hasEnded(task.status.state);
}
