import { ActivityFailure, ApplicationFailure, CancellationScope } from '@temporalio/workflow';
import type { StoredDraft } from '../../activities/model/drafting';
import type { BatchItem, BatchOptions } from '../../src/domain/batch/options';
import { ITEM_ERRORS, type ItemError, UNSUITABLE_FAILURE } from '../../src/domain/batch/results';
import { LIMIT_FAILURE } from '../../src/domain/child-task';
import type { Assignment, Brief } from '../../src/domain/ports/author';
import type { TextRef } from '../../src/domain/content';
import type { Usage } from '../../src/domain/task';
import { modelQueue, sandboxQueue } from '../activities';
import { causeOf, type TaskContext } from '../task';

export type Spending = Omit<Usage, 'durationMs'>;

/** Does one item's work, and gives the hash of its result. */
export type ItemWork = (item: ItemRun) => Promise<string>;

export class ItemFailure extends Error {
  override readonly name = 'ItemFailure';

  constructor(
    readonly code: ItemError['code'],
    message: string,
  ) {
    super(message);
  }
}

const CODES_BY_FAILURE = new Map<unknown, ItemError['code']>([
  [UNSUITABLE_FAILURE, ITEM_ERRORS.unsuitable],
  [LIMIT_FAILURE, ITEM_ERRORS.limitReached],
]);

/** One item of a batch, and its way to the model and the sandbox. */
export class ItemRun {
  /** For a message, known once its task is stored. */
  taskId?: string;

  constructor(
    readonly batch: TaskContext<BatchOptions>,
    /** Counts from 1. */
    readonly number: number,
    readonly input: BatchItem,
    readonly spend: (spending: Spending) => void,
  ) {
    if ('taskId' in input) this.taskId = input.taskId;
  }

  sandbox(summary: string): ReturnType<typeof sandboxQueue> {
    return sandboxQueue(`item ${this.number}, ${summary}`);
  }

  async draft(brief: Brief<TextRef>, assignment: Assignment<TextRef>): Promise<StoredDraft> {
    const summary = `item ${this.number}, ${assignment.step}`;
    const draft = await modelQueue(summary).callModel({ brief, assignment });
    const { inputTokens, outputTokens, costUsd } = draft;
    this.spend({ modelCalls: 1, inputTokens, outputTokens, costUsd });
    return draft;
  }

  /** Waits while the item's task is still at work, and gives its id. */
  async settledTask(): Promise<string> {
    if (this.taskId === undefined) throw new ItemFailure(ITEM_ERRORS.unsuitable, 'No task id.');
    await this.batch.awaitTask(this.taskId, 'settled');
    return this.taskId;
  }

  errorOf(error: unknown): ItemError {
    const data = this.taskId === undefined ? undefined : { taskId: this.taskId };
    if (CancellationScope.current().consideredCancelled) {
      return { code: ITEM_ERRORS.canceled, message: 'The batch was canceled.', data };
    }
    if (error instanceof ItemFailure) return { code: error.code, message: error.message, data };
    const cause = error instanceof ActivityFailure ? error.cause : error;
    const code = cause instanceof ApplicationFailure ? CODES_BY_FAILURE.get(cause.type) : undefined;
    return { code: code ?? ITEM_ERRORS.failed, message: causeOf(error), data };
  }
}
