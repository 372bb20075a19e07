import { ITEM_ERRORS } from '../../src/domain/batch/results';
import type { TaskSummary } from '../task';
import { quick } from './activities';
import { ItemFailure, type ItemRun } from './item-run';

/** Runs a message as a child task, or waits for a task that the caller started. */
export async function runToEnd(item: ItemRun): Promise<string> {
  const { input, batch } = item;
  const ended =
    'taskId' in input ? await batch.awaitTask(input.taskId) : await runChild(item, input.planHash);
  if (ended.state === 'completed') return quick.describeTask(ended);
  const code = ended.state === 'canceled' ? ITEM_ERRORS.canceled : ITEM_ERRORS.failed;
  throw new ItemFailure(code, ended.text || `The task was ${ended.state}.`);
}

async function runChild(item: ItemRun, hash: string): Promise<TaskSummary> {
  const child = await item.batch.startChild({ hash });
  item.taskId = child.taskId;
  void item.batch.status(`Item ${item.number} is task ${child.taskId}.`);
  const ended = await child.ended;
  if (child.isOwn) item.spend(ended.usage);
  return ended;
}
