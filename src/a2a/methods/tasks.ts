import type { JsonObject } from '../../domain/json';
import { InvalidPageTokenError, type TaskQuery } from '../../domain/ports/task-store';
import { hasEnded } from '../../domain/task';
import type { Call, Method } from '../call';
import { invalidField, ProtocolError, unsupported } from '../errors';
import { readParams } from '../params/read-params';
import {
  GetTaskDto,
  ListTasksV03Dto,
  ListTasksDto,
  TaskIdDto,
  withAlias,
  type StateFilter,
} from '../params/task';
import type { AgentServices } from '../services';
import { notCancelable } from '../tasks/task-control';

interface ShownPage {
  tasks: JsonObject[];
  total: number;
  nextPageToken?: string;
}

export function taskMethods({ store, reader, control }: AgentServices): Method[] {
  async function list(
    { status, ...query }: Omit<TaskQuery, 'state'> & { status?: StateFilter },
    { caller, wire }: Call,
  ): Promise<ShownPage> {
    if (status === 'auth-required' || status === 'unknown') return { tasks: [], total: 0 };
    try {
      const page = await store.tasks.list(caller, { ...query, state: status });
      const showing = { ...query, isListed: true };
      return { ...page, tasks: page.tasks.map((task) => wire.task(reader.show(task, showing))) };
    } catch (error) {
      if (!(error instanceof InvalidPageTokenError)) throw error;
      throw invalidField('pageToken', 'must be the nextPageToken of an earlier page');
    }
  }

  return [
    {
      names: { '1.0': 'GetTask', '0.3': 'tasks/get' },
      async handle(params, { caller, wire }) {
        const { id, historyLength } = readParams(GetTaskDto, withAlias(params, 'id', 'taskId'));
        const task = await reader.withLiveStatus(await reader.get(caller, id, { historyLength }));
        return wire.task(reader.show(task, { historyLength }));
      },
    },
    {
      names: { '1.0': 'ListTasks' },
      async handle(params, call) {
        const { pageSize, statusTimestampAfter, ...query } = readParams(ListTasksDto, params);
        const statusSince = statusTimestampAfter && new Date(statusTimestampAfter).toISOString();
        const page = await list({ ...query, limit: pageSize, statusSince }, call);
        const { tasks, total, nextPageToken = '' } = page;
        return { tasks, nextPageToken, pageSize, totalSize: total };
      },
    },
    {
      names: { '0.3': 'tasks/list' },
      async handle(params, call) {
        const { sparcPhase, ...query } = readParams(ListTasksV03Dto, params);
        const { limit, status, agentType, contextId } = query;
        const page = await list({ ...query, phase: sparcPhase }, call);
        return { ...page, filters: { limit, status, agentType, sparcPhase, contextId } };
      },
    },
    {
      names: { '1.0': 'CancelTask', '0.3': 'tasks/cancel' },
      async handle(params, { caller, wire }) {
        const { id } = readParams(TaskIdDto, withAlias(params, 'id', 'taskId'));
        const found = await reader.get(caller, id);
        const hadEnded = hasEnded(found.status.state);
        if (hadEnded && wire.dialect === '0.3') throw notCancelable(found);
        const task = hadEnded ? found : await control.cancel(found);
        if (task.status.state !== 'canceled') throw notCancelable(task);
        return wire.task(reader.show(task));
      },
    },
    {
      names: { '1.0': 'GetExtendedAgentCard', '0.3': 'agent/getAuthenticatedExtendedCard' },
      async handle(_params, { extendedCard, wire }) {
        if (extendedCard) return extendedCard(wire);
        const cause = 'this agent authenticates no callers, so it has only its public card.';
        throw wire.dialect === '1.0'
          ? unsupported(cause)
          : new ProtocolError('EXTENDED_AGENT_CARD_NOT_CONFIGURED', `No extended card: ${cause}`);
      },
    },
  ];
}
