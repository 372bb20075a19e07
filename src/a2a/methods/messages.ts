import { hasEnded, isSettled, type Task } from '../../domain/task';
import type { Call, Method, StreamedResult } from '../call';
import { invalidField, unsupported } from '../errors';
import type { Received } from '../message-intake';
import { readParams } from '../params/read-params';
import { readSendParams, type SendParams } from '../params/send';
import { TaskIdDto, withAlias } from '../params/task';
import { type StreamedResults, startingWith } from '../results';
import type { AgentServices } from '../services';
import type { Accepted } from '../tasks/task-control';
import { STATUS_ONLY } from '../tasks/task-reader';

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

function seqToResumeFrom(lastEventId: string, task: Task): number {
  if (/^\d{1,15}$/.test(lastEventId) && Number(lastEventId) <= task.seq) return Number(lastEventId);
  throw invalidField('Last-Event-ID', `must be an event id of this task, from 0 to ${task.seq}`);
}

export function streamingMethods({ intake, reader, watcher }: AgentServices): Method[] {
  function wholeTask(task: Task, { wire }: Call, historyLength?: number): StreamedResult {
    const shown = reader.show(task, { historyLength });
    return { id: task.seq, result: wire.update({ kind: 'task', task: shown }) };
  }

  function subscription(task: Task, call: Call, historyLength?: number): StreamedResults {
    return startingWith(
      wholeTask(task, call, historyLength),
      watcher.updates(task, task.seq, call),
    );
  }

  function replyTo(received: Received, call: Call, historyLength?: number): StreamedResults {
    if ('reply' in received) {
      const result = call.wire.update({ kind: 'message', message: received.reply });
      return startingWith({ id: 0, result });
    }
    const { task, awaitsReply } = received;
    return awaitsReply || !isSettled(task.status.state)
      ? subscription(task, call, historyLength)
      : startingWith(wholeTask(task, call, historyLength));
  }

  return [
    {
      names: { '1.0': 'SendStreamingMessage', '0.3': 'message/stream' },
      async stream(params, call) {
        const request = readSendParams(params, call.wire.dialect);
        const received = await intake.receive(request, { ...call, streaming: true });
        return replyTo(received, call, request.historyLength);
      },
    },
    {
      names: { '1.0': 'SubscribeToTask', '0.3': 'tasks/resubscribe' },
      async stream(params, call) {
        const { id } = readParams(TaskIdDto, withAlias(params, 'id', 'taskId'));
        if (call.lastEventId) {
          const task = await reader.get(call.caller, id, STATUS_ONLY);
          return watcher.updates(task, seqToResumeFrom(call.lastEventId, task), call);
        }
        const task = await reader.get(call.caller, id);
        if (hasEnded(task.status.state)) {
          throw unsupported(
            `task ${id} is already ${task.status.state}. Get it, or send Last-Event-ID to replay its events.`,
          );
        }
        return subscription(await reader.withLiveStatus(task), call);
      },
    },
  ];
}
