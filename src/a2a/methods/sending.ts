import { isSettled, type Task } from '../../domain/task';
import type { Call, Method } from '../call';
import { readSendParams, type SendParams } from '../params/send';
import type { AgentServices } from '../services';
import type { Accepted } from '../tasks/task-control';

/** How long an answer that does not block waits for the task to leave its question behind. */
const UPTAKE_WAIT_MS = 2000;

export function sendingMethods({ intake, reader, watcher }: AgentServices): Method[] {
  async function outcomeOf(
    { task, awaitsReply }: Accepted,
    { blocking, historyLength }: SendParams,
    { caller, signal }: Call,
  ): Promise<Task> {
    const settled = isSettled(task.status.state);
    if (blocking && (awaitsReply || !settled)) await watcher.untilSettled(task, signal);
    else if (awaitsReply && settled) await watcher.within(UPTAKE_WAIT_MS, task);
    else return task;
    return reader.get(caller, task.id, { historyLength });
  }

  return [
    {
      names: { '1.0': 'SendMessage', '0.3': 'message/send' },
      async handle(params, call) {
        const request = readSendParams(params, call.wire.dialect);
        const received = await intake.receive(request, call);
        if ('reply' in received) {
          return call.wire.update({ kind: 'message', message: received.reply });
        }
        const task = await outcomeOf(received, request, call);
        const shown = reader.show(task, { historyLength: request.historyLength });
        return call.wire.update({ kind: 'task', task: shown });
      },
    },
  ];
}
