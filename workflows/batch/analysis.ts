import { quick } from './activities';
import type { ItemRun } from './item-run';

/** Measures a task's code, then has the model review its artifacts with the figures at hand. */
export async function analyse(item: ItemRun): Promise<string> {
  const taskId = await item.settledTask();
  const { remeasure } = item.batch.options;
  const { brief, hash } = await item.step('measuring').measureTask(taskId, { remeasure });
  const review = await item.draft(brief, { step: 'review' });
  return quick.addReview(hash, review);
}
