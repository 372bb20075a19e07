import {
  CancellationScope,
  type LocalActivityOptions,
  proxyLocalActivities,
} from '@temporalio/workflow';
import type { TaskActivities } from '../../activities/task/task-activities';
import type { Ending, Receipt, TaskWrite } from '../../src/domain/task-writes';
import { STORE_STEP } from './activity-options';
import { summaryOf } from './operator-display';
import { Turns } from './turns';

// These activities decide for themselves when to give up.
const OPTIONS: LocalActivityOptions = {
  ...STORE_STEP,
  retry: { ...STORE_STEP.retry, nonRetryableErrorTypes: [] },
};

export const taskActivities = proxyLocalActivities<TaskActivities>(OPTIONS);

/** Resolves once the database answers. */
export const storeIsUp = (): Promise<void> =>
  proxyLocalActivities<TaskActivities>(STORE_STEP).reachStore();

/** A run's line to the store. Calls go out in order, and a cancel never cuts one short. */
export class Journal {
  /** Set once the store says that the task has ended. */
  ended?: Ending;
  private readonly turns = new Turns();
  private readonly published = new Set<string>();

  constructor(
    public taskId: string,
    private readonly onEnded: () => void,
  ) {}

  call<R extends Receipt>(activity: (carry: string[]) => Promise<R>): Promise<R> {
    return this.turns.take(async () => {
      const receipt = await CancellationScope.nonCancellable(() => activity([...this.published]));
      this.taskId = receipt.taskId;
      this.ended = receipt.ended;
      if (receipt.ended) this.onEnded();
      return receipt;
    });
  }

  write(writes: TaskWrite[]): Promise<Receipt> {
    return this.call(async (carry) => {
      const options = { ...OPTIONS, summary: summaryOf(writes) };
      const named = proxyLocalActivities<TaskActivities>(options);
      const [first, second] = writes;
      const receipt = await (first && !second
        ? named.writeToTask(first, carry)
        : named.writeAllToTask(writes, carry));
      for (const write of writes) {
        if (write.kind === 'artifact') this.published.add(write.artifact.name);
      }
      return receipt;
    });
  }

  idle(): Promise<void> {
    return this.turns.idle();
  }
}
