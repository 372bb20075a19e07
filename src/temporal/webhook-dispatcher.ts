import { createHash } from 'node:crypto';
import { WorkflowExecutionAlreadyStartedError, type Client } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import type { Logger } from '../domain/ports/logger';
import type { Store } from '../domain/ports/store';
import {
  WEBHOOK_WORKFLOW,
  type WebhookDelivery,
  type WebhookRef,
  type WebhookRetry,
} from '../domain/ports/webhooks';
import { TEMPORAL_DEFAULTS } from './settings';

export interface WebhookDispatcherOptions {
  client: Client;
  taskQueue: string;
  store: Store;
  logger: Logger;
  retry?: Partial<WebhookRetry>;
  /** How often to look for webhooks whose hint was lost. Default 10,000. */
  sweepMs?: number;
}

export interface WebhookDispatcher {
  stop(): Promise<void>;
}

/**
 * When to look at a task after its last hint, for as long as a webhook is behind. One look is not
 * enough: the workflow that it finds running may be just about to end.
 */
const LOOKS_MS = [100, 250, 500, 1000, 2000];
const START_DEADLINE_MS = 5000;
const LONGEST_PAUSE_MS = 8000;
const REMEMBERED_TASKS = 10_000;

/** A task with a webhook that has been behind at every look. */
interface Lag {
  since: number;
  /** When its workflow may be started again. */
  next: number;
  /** A look has had to put that off. */
  isOwed?: boolean;
}

export function webhookWorkflowId({ taskId, id }: Pick<WebhookRef, 'taskId' | 'id'>): string {
  const digest = createHash('sha256').update(id, 'utf16le').digest('hex');
  return `webhook-${taskId}-${digest.slice(0, 16)}`;
}

/** Keeps a workflow running for each webhook that is behind. Any number of processes may do so. */
export function startWebhookDispatcher(options: WebhookDispatcherOptions): WebhookDispatcher {
  const { client, taskQueue, store, logger, sweepMs = 10_000 } = options;
  const usual = TEMPORAL_DEFAULTS.webhookRetry;
  const retry: WebhookRetry = {
    firstDelayMs: options.retry?.firstDelayMs ?? usual.firstDelayMs,
    maxDelayMs: options.retry?.maxDelayMs ?? usual.maxDelayMs,
    giveUpAfterMs: options.retry?.giveUpAfterMs ?? usual.giveUpAfterMs,
  };
  const planned = new Map<string, { look: number; timer: NodeJS.Timeout }>();
  const lagging = new LRUCache<string, Lag>({ max: REMEMBERED_TASKS });
  const running = new Set<Promise<unknown>>();
  let sweepTimer: NodeJS.Timeout | undefined;
  let stopped = false;
  let failing = false;

  async function start(webhook: WebhookRef): Promise<void> {
    const delivery: WebhookDelivery = { webhook, retry };
    try {
      await client.withDeadline(Date.now() + START_DEADLINE_MS, () =>
        client.workflow.start(WEBHOOK_WORKFLOW, {
          workflowId: webhookWorkflowId(webhook),
          taskQueue,
          args: [delivery],
          workflowTaskTimeout: '5 seconds',
        }),
      );
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
    failing = false;
  }

  /**
   * Webhooks lag when the system is busy, and each start of a running workflow would make it
   * busier. So the pause between starts is as long as the lag has lasted.
   */
  function isDue(taskId: string): boolean {
    const now = Date.now();
    const { since, next } = lagging.get(taskId) ?? { since: now, next: now };
    const isOwed = now < next;
    const pause = Math.min(now - since, LONGEST_PAUSE_MS);
    lagging.set(taskId, { since, next: isOwed ? next : now + pause, isOwed });
    return !isOwed;
  }

  /** Resolves to whether there may be more to do. */
  async function startThoseBehind(taskId?: string): Promise<boolean> {
    try {
      const behind = await store.push.behind(taskId);
      if (taskId !== undefined && behind.length === 0) lagging.delete(taskId);
      // The sweep is slow enough as it is.
      if (taskId === undefined || (behind.length > 0 && isDue(taskId))) {
        for (const webhook of behind) if (!stopped) await start(webhook);
      }
      return behind.length > 0;
    } catch (error) {
      if (!failing) logger.warn('Webhooks wait: their delivery could not be started.', { error });
      failing = true;
      return true;
    }
  }

  function dispatch(taskId: string | undefined, then: (more: boolean) => void): void {
    const work = startThoseBehind(taskId).then((more) => {
      running.delete(work);
      if (!stopped) then(more);
    });
    running.add(work);
  }

  function plan(taskId: string, look: number): void {
    const delay = LOOKS_MS[look];
    const sooner = planned.get(taskId);
    if (delay === undefined || (sooner && sooner.look <= look)) return;
    clearTimeout(sooner?.timer);
    const timer = setTimeout(() => {
      planned.delete(taskId);
      dispatch(taskId, (more) => {
        const isOwed = lagging.get(taskId)?.isOwed;
        if (more) plan(taskId, isOwed ? Math.min(look + 1, LOOKS_MS.length - 1) : look + 1);
      });
    }, delay);
    planned.set(taskId, { look, timer });
  }

  function sweep(): void {
    dispatch(undefined, () => (sweepTimer = setTimeout(sweep, sweepMs)));
  }

  const stopListening = store.feed.onChange((taskId) => plan(taskId, 0));
  sweep();
  return {
    async stop() {
      stopped = true;
      stopListening();
      clearTimeout(sweepTimer);
      for (const { timer } of planned.values()) clearTimeout(timer);
      await Promise.all(running);
    },
  };
}
