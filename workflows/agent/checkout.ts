import { CancellationScope, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { StoredToolResult, ToolActivities, ToolRequest } from '../../activities/tools';
import { ownQueueOf } from '../../src/domain/work-queues';
import { sandboxQueue } from '../activities';
import { LONG_ACTIVITY } from '../task';

/** A worker that does not take a call within this time is taken to be gone. */
const PICK_UP = '5 seconds';

/** The task's warm checkout, which lies on one worker and is reached through that worker's own queue. */
export class CheckoutRoute {
  workerId?: string;

  /** Any other worker builds a new checkout from the stored change, and runs the call there. */
  async run(
    summary: string,
    request: Omit<ToolRequest, 'isRepeat' | 'hadCheckout'>,
  ): Promise<StoredToolResult> {
    const hadCheckout = this.workerId !== undefined;
    const warm = await this.onOwnWorker(summary)
      ?.runTool({ ...request, isRepeat: false, hadCheckout })
      .catch((error: unknown) => {
        // A worker that shuts down cancels its activities too, and that is no reason to stop.
        if (CancellationScope.current().consideredCancelled) throw error;
      });
    const result =
      warm ??
      (await sandboxQueue(summary).runTool({ ...request, isRepeat: hadCheckout, hadCheckout }));
    this.workerId = result.workerId;
    return result;
  }

  /** A checkout that cannot be reached is removed by its worker, once it has lain unused. */
  async release(): Promise<void> {
    await this.onOwnWorker('remove the checkout')
      ?.releaseCheckout()
      .catch(() => undefined);
    this.workerId = undefined;
  }

  private onOwnWorker(summary: string): ToolActivities | undefined {
    if (this.workerId === undefined) return undefined;
    return proxyActivities<ToolActivities>({
      ...LONG_ACTIVITY,
      summary,
      taskQueue: ownQueueOf(workflowInfo().taskQueue, this.workerId),
      scheduleToStartTimeout: PICK_UP,
      retry: { maximumAttempts: 1 },
    });
  }
}
