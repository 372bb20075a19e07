import { randomUUID } from 'node:crypto';
import type { BatchItem } from '../../domain/batch/options';
import type { ChildPlan } from '../../domain/child-task';
import type { JsonObject } from '../../domain/json';
import type { Call } from '../call';
import { limitReached } from '../caller-limits';
import { invalidField, invalidFields, ProtocolError } from '../errors';
import { readSendParams } from '../params/send';
import type { AgentServices } from '../services';
import type { ExecuteParams } from './params';

/** Says which item a refusal is about. */
function inItem(path: string, error: unknown): unknown {
  if (!(error instanceof ProtocolError) || !error.violations) return error;
  return invalidFields(
    error.violations.map(({ field, description }) => ({ field: `${path}.${field}`, description })),
  );
}

async function planChild(
  { intake, settings }: AgentServices,
  send: JsonObject,
  { caller, wire }: Call,
): Promise<ChildPlan> {
  const request = readSendParams(send, wire.dialect);
  if (request.webhook) {
    throw invalidField('configuration', "cannot hold a webhook; add it to the batch's own task");
  }
  const { id = randomUUID(), caller: _caller, ...task } = await intake.plan(request, caller);
  return {
    task: { ...task, id, contextId: task.message.contextId ?? randomUUID() },
    maxLiveTasks: settings.limits.maxLiveTasks,
  };
}

async function requireRoom(services: AgentServices, caller: string, atOnce: number): Promise<void> {
  const { maxLiveTasks } = services.settings.limits;
  if (atOnce === 0) return;
  if ((await services.store.tasks.countLive(caller)) + 1 + atOnce <= maxLiveTasks) return;
  throw limitReached(
    'maxLiveTasks',
    `a caller may have ${maxLiveTasks} live tasks, and this batch would add ${1 + atOnce} at once. ` +
      'Lower its concurrency, or wait for tasks to end.',
  );
}

/** Checks every item before anything is stored, then gives the items as the workflow takes them. */
export async function admitItems(
  services: AgentServices,
  { items, concurrency }: ExecuteParams,
  call: Call,
): Promise<BatchItem[]> {
  const { caller } = call;
  const ids = items.flatMap((item) => ('taskId' in item ? [item.taskId] : []));
  await services.reader.requireAll(caller, ids);

  const checked: ({ taskId: string } | ChildPlan)[] = [];
  for (const [index, item] of items.entries()) {
    try {
      checked.push('send' in item ? await planChild(services, item.send, call) : item);
    } catch (error) {
      throw inItem(`tasks[${index}]`, error);
    }
  }
  await requireRoom(services, caller, Math.min(concurrency, items.length - ids.length));

  return Promise.all(
    checked.map(async (item) =>
      'taskId' in item
        ? item
        : { planHash: await services.store.blobs.put(caller, JSON.stringify(item)) },
    ),
  );
}
