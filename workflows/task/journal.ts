import { CancellationScope, proxyLocalActivities } from '@temporalio/workflow';
import type { TaskActivities } from '../../activities/task-activities';
import type { Ending, Receipt, TaskWrite } from '../../src/domain/task-writes';
import { Turns } from './turns';

// With no limit on attempts, a task waits out an outage of the database.
export const taskActivities = proxyLocalActivities<TaskActivities>({
  startToCloseTimeout: '30 seconds',
  retry: { initialInterval: '50ms', maximumInterval: '2 seconds' },
});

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

  write(write: TaskWrite): Promise<Receipt> {
    return this.call(async (carry) => {
      const receipt = await taskActivities.writeToTask(write, carry);
      if (write.kind === 'artifact') this.published.add(write.artifact.name);
      return receipt;
    });
  }

  idle(): Promise<void> {
    return this.turns.idle();
  }
}
