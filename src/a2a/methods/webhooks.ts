import { IsOptional } from 'class-validator';
import type { JsonObject } from '../../domain/json';
import type { PushConfig } from '../../domain/ports/push-store';
import type { Call, Method } from '../call';
import { invalidField, ProtocolError } from '../errors';
import { readParams } from '../params/read-params';
import { IsCount, IsId, IsJsonObject } from '../params/rules';
import { TaskIdDto, withAlias } from '../params/task';
import { readWebhook, type Webhook } from '../params/webhook';
import type { AgentServices } from '../services';
import { STATUS_ONLY } from '../tasks/task-reader';

class OfTaskDto {
  @IsId() taskId!: string;
}

class ConfigIdDto extends OfTaskDto {
  @IsId() id!: string;
}

class ListConfigsDto extends OfTaskDto {
  @IsOptional() @IsCount(0) pageSize?: number;
  @IsOptional() @IsId() pageToken?: string;
}

class SetConfigV03Dto extends OfTaskDto {
  @IsJsonObject() pushNotificationConfig!: JsonObject;
}

class ConfigIdV03Dto extends TaskIdDto {
  @IsOptional() @IsId() pushNotificationConfigId?: string;
}

function readNewWebhook(params: unknown, { wire }: Call): { taskId: string; webhook: Webhook } {
  if (wire.dialect === '1.0') {
    const { taskId } = readParams(OfTaskDto, params);
    return { taskId, webhook: readWebhook(params, '', '1.0') };
  }
  const given = readParams(SetConfigV03Dto, withAlias(params, 'taskId', 'id'));
  const webhook = readWebhook(given.pushNotificationConfig, 'pushNotificationConfig', '0.3');
  return { taskId: given.taskId, webhook };
}

function readConfigId(params: unknown, { wire }: Call): { taskId: string; id?: string } {
  if (wire.dialect === '1.0') return readParams(ConfigIdDto, params);
  const given = readParams(ConfigIdV03Dto, withAlias(params, 'id', 'taskId'));
  return { taskId: given.id, id: given.pushNotificationConfigId };
}

export function webhookMethods({ store, reader, webhooks }: AgentServices): Method[] {
  async function configsOf(caller: string, taskId: string): Promise<PushConfig[]> {
    await reader.requireAll(caller, [taskId]);
    const configs = await store.push.list(caller, taskId);
    return configs.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  }

  return [
    {
      names: {
        '1.0': 'CreateTaskPushNotificationConfig',
        '0.3': 'tasks/pushNotificationConfig/set',
      },
      async handle(params, call) {
        const { taskId, webhook } = readNewWebhook(params, call);
        const task = await reader.get(call.caller, taskId, STATUS_ONLY);
        await webhooks.check(webhook);
        return call.wire.webhook(await webhooks.add(task, webhook));
      },
    },
    {
      names: { '1.0': 'GetTaskPushNotificationConfig', '0.3': 'tasks/pushNotificationConfig/get' },
      async handle(params, call) {
        const { taskId, id } = readConfigId(params, call);
        const configs = await configsOf(call.caller, taskId);
        const config = configs.find((one) => id === undefined || one.id === id);
        if (config) return call.wire.webhook(config);
        const message = `Push notification config not found for task ${taskId}`;
        throw new ProtocolError('TASK_NOT_FOUND', message, { metadata: { taskId } });
      },
    },
    {
      names: { '1.0': 'ListTaskPushNotificationConfigs' },
      async handle(params, { caller, wire }) {
        const { taskId, pageSize, pageToken = '' } = readParams(ListConfigsDto, params);
        const rest = (await configsOf(caller, taskId)).filter(({ id }) => id > pageToken);
        const page = rest.slice(0, pageSize || undefined);
        return {
          configs: page.map((config) => wire.webhook(config)),
          nextPageToken: page.length < rest.length ? page.at(-1)?.id : '',
        };
      },
    },
    {
      names: { '0.3': 'tasks/pushNotificationConfig/list' },
      async handle(params, { caller, wire }) {
        const { id } = readParams(TaskIdDto, withAlias(params, 'id', 'taskId'));
        return (await configsOf(caller, id)).map((config) => wire.webhook(config));
      },
    },
    {
      names: {
        '1.0': 'DeleteTaskPushNotificationConfig',
        '0.3': 'tasks/pushNotificationConfig/delete',
      },
      async handle(params, call) {
        const { taskId, id } = readConfigId(params, call);
        if (id === undefined) throw invalidField('pushNotificationConfigId', 'is required');
        await reader.requireAll(call.caller, [taskId]);
        await store.push.delete(call.caller, taskId, id);
        return call.wire.dialect === '1.0' ? {} : null;
      },
    },
  ];
}
