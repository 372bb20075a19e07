import { Context } from '@temporalio/activity';
import { type Message, textOf } from '../../src/domain/content';
import { PermanentError, UnavailableError } from '../../src/domain/errors';
import type { NewEvent } from '../../src/domain/events';
import type { Store } from '../../src/domain/ports/store';
import { hasEnded, type TaskLabels, type TaskRecord } from '../../src/domain/task';
import type { Receipt, StatusWrite, TaskWrite } from '../../src/domain/task-writes';
import type { ReceivedMessage } from '../../src/domain/workflow-contract';
import { currentRun, currentTask } from './current-run';
import { writeEnding } from './ending';
import { isFromOperator, questionBefore, repeatQuestion } from './questions';
import { toReceivedMessage } from './received-message';
import { eventOf, keyOf, messageIdOf } from './task-events';

export interface TaskDependencies {
  store: Store;
}

export interface DeliveredMessage extends Receipt {
  message?: ReceivedMessage;
  /** The number of the last question that was asked before the message was stored. */
  answers?: number;
  /** Whether this very run asked it, and not one before a Reset. */
  isForThisRun?: boolean;
}

/** Local activities. `carry` names the artifacts that the workflow has published: see `RunOrigin`. */
export interface TaskActivities {
  beginTask(write: TaskWrite): Promise<Receipt & { request: ReceivedMessage; labels: TaskLabels }>;
  writeToTask(write: TaskWrite, carry: string[]): Promise<Receipt>;
  /** Each write keeps its own key, so a repeat that is grouped otherwise adds nothing twice. */
  writeAllToTask(writes: TaskWrite[], carry: string[]): Promise<Receipt>;
  findOwnTask(carry: string[]): Promise<Receipt>;
  readCallerMessage(messageId: string, carry: string[]): Promise<DeliveredMessage>;
  addOperatorMessage(number: number, text: string, carry: string[]): Promise<DeliveredMessage>;
  cancelOwnWorkflow(): Promise<void>;
  /** Fails while the database is down. */
  reachStore(): Promise<void>;
}

const ATTEMPTS_FOR_A_SURPRISE = 5;

export function createTaskActivities({ store }: TaskDependencies): TaskActivities {
  async function withTask<T>(carry: string[], use: (task: TaskRecord) => Promise<T>): Promise<T> {
    try {
      return await use(await currentTask(store.tasks, carry));
    } catch (error) {
      // An outage is waited out however long it lasts; a fault of the write itself is not.
      const { attempt } = Context.current().info;
      if (error instanceof UnavailableError || attempt < ATTEMPTS_FOR_A_SURPRISE) throw error;
      throw new PermanentError(error instanceof Error ? error.message : String(error));
    }
  }

  async function append(task: TaskRecord, key: string, event: NewEvent): Promise<Receipt> {
    if (hasEnded(task.status.state)) return receiptOf(task);
    if ((await store.tasks.append(task.id, key, [event])) === 'written') return { taskId: task.id };
    return receiptOf((await store.tasks.record(task.id)) ?? task);
  }

  async function ask(task: TaskRecord, key: string, write: StatusWrite): Promise<Receipt> {
    const taskId = task.id;
    const result = await store.tasks.append(taskId, key, [eventOf(task, key, write)]);
    if (result === 'written') return { taskId };
    const unread = await repeatQuestion(store.tasks, { ...currentRun(), taskId }, key, write);
    return { ...receiptOf((await store.tasks.record(taskId)) ?? task), unread };
  }

  async function record(task: TaskRecord, write: TaskWrite): Promise<Receipt> {
    const key = keyOf(currentRun().runId, write);
    if (write.kind === 'status' && write.state === 'input-required') return ask(task, key, write);
    if (write.kind !== 'status' || !write.read) return append(task, key, eventOf(task, key, write));
    const unread = await writeEnding(store.tasks, task.id, key, write);
    if (unread.length > 0) return { taskId: task.id, unread };
    const now = (await store.tasks.record(task.id)) ?? task;
    const isOwnEnding = now.status.message?.messageId === messageIdOf(key, write);
    return isOwnEnding ? { taskId: task.id } : receiptOf(now);
  }

  /** A Reset sends a run's signals again, so the message may lie with an earlier task. */
  async function deliver(task: TaskRecord, messageId: string): Promise<DeliveredMessage> {
    const { caller } = task;
    for (let id: string | undefined = task.id; id !== undefined;) {
      const holder = await store.tasks.get(caller, id, { includeArtifacts: false });
      if (holder?.workflowId !== task.workflowId) break;
      const found = holder.history.findLast((m) => m.role === 'user' && m.messageId === messageId);
      if (found) {
        const from = isFromOperator(found) ? 'operator' : caller;
        const message = await toReceivedMessage(found, { caller, from }, store.blobs);
        const asked = questionBefore(holder.history, found, currentRun().runId);
        return {
          taskId: task.id,
          message,
          answers: asked?.number,
          isForThisRun: asked?.isOfThisRun,
        };
      }
      id = holder.predecessorId;
    }
    return { taskId: task.id };
  }

  return {
    beginTask: (write) =>
      withTask([], async (task) => {
        const first = await store.tasks.message(task.id);
        if (!first) throw new PermanentError(`Task ${task.id} has no message to work on.`);
        const sender = { caller: task.caller, from: task.caller };
        const request = await toReceivedMessage(first, sender, store.blobs);
        // The workflow writes its labels back with each status, and this one is not its own.
        const { webhookFailures: _, ...labels } = task.labels;
        return { ...(await record(task, write)), request, labels };
      }),

    writeToTask: (write, carry) => withTask(carry, (task) => record(task, write)),

    writeAllToTask: (writes, carry) =>
      withTask(carry, async (task) => {
        let receipt = receiptOf(task);
        for (const write of writes) {
          receipt = await record(task, write);
          if (receipt.ended) break;
        }
        return receipt;
      }),

    findOwnTask: (carry) => withTask(carry, (task) => Promise.resolve(receiptOf(task))),

    readCallerMessage: (messageId, carry) =>
      withTask(carry, async (task) => ({
        ...(await deliver(task, messageId)),
        ...receiptOf(task),
      })),

    addOperatorMessage: (number, text, carry) =>
      withTask(carry, async (task) => {
        const messageId = `operator-${number}-${currentRun().runId}`;
        const message: Message = {
          messageId,
          role: 'user',
          parts: [{ kind: 'text', text }],
          taskId: task.id,
          contextId: task.contextId,
          metadata: { from: 'operator' },
        };
        const receipt = await append(task, messageId, { kind: 'message', message });
        return receipt.ended ? receipt : deliver(task, messageId);
      }),

    async reachStore() {
      await store.tasks.record(currentRun().workflowId);
    },

    async cancelOwnWorkflow() {
      const { workflowId, runId } = currentRun();
      await Context.current().client.workflow.getHandle(workflowId, runId).cancel();
    },
  };
}

function receiptOf({ id, status }: TaskRecord): Receipt {
  if (!hasEnded(status.state)) return { taskId: id };
  const text = status.message ? textOf(status.message).slice(0, 2_000) : '';
  return { taskId: id, ended: { state: status.state, text } };
}
