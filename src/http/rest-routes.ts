import { type Dialect, isObject } from '../a2a';
import type { Json, JsonObject } from '../domain/json';

export interface RestRoute {
  dialect: Dialect;
  verbs: string[];
  pattern: RegExp;
  method: string;
  /** From the query, the body and the path's named parts, merged. */
  params?: (given: JsonObject) => JsonObject;
  result?: (result: JsonObject) => unknown;
}

type Shaping = Pick<RestRoute, 'params' | 'result'>;

/** Each `{name}` of the path becomes the param of that name. */
function routesOf(dialect: Dialect, table: [string, string, Shaping?][]): RestRoute[] {
  return table.map(([route, method, shaping]) => {
    const [verbs = '', path = ''] = route.split(' ');
    const source = path.replace(/\{(\w+)\}/g, (_all, name: string) =>
      path.includes(`Configs/{${name}}`) ? `(?<${name}>[^/]+)` : `(?<${name}>[^/:]+)`,
    );
    const pattern = new RegExp(`^${source.replace(/:(?=[a-z])/g, '(?::|%3[Aa])')}$`);
    return { dialect, verbs: verbs.split('|'), pattern, method, ...shaping };
  });
}

// Each specification subscribes by POST in its text and by GET in its proto file.
export const REST_ROUTES: RestRoute[] = [
  ...routesOf('1.0', [
    ['POST /message:send', 'SendMessage'],
    ['POST /message:stream', 'SendStreamingMessage'],
    ['GET /tasks', 'ListTasks'],
    ['POST /tasks/{id}:cancel', 'CancelTask'],
    ['GET|POST /tasks/{id}:subscribe', 'SubscribeToTask'],
    ['GET /tasks/{id}', 'GetTask'],
    ['POST /tasks/{taskId}/pushNotificationConfigs', 'CreateTaskPushNotificationConfig'],
    ['GET /tasks/{taskId}/pushNotificationConfigs', 'ListTaskPushNotificationConfigs'],
    ['GET /tasks/{taskId}/pushNotificationConfigs/{id}', 'GetTaskPushNotificationConfig'],
    ['DELETE /tasks/{taskId}/pushNotificationConfigs/{id}', 'DeleteTaskPushNotificationConfig'],
    ['GET /extendedAgentCard', 'GetExtendedAgentCard'],
  ]),
  ...routesOf('0.3', [
    ['POST /v1/message:send', 'message/send', { params: sendParamsV03 }],
    ['POST /v1/message:stream', 'message/stream', { params: sendParamsV03 }],
    ['GET /v1/tasks', 'tasks/list', { result: ({ tasks }) => tasks }],
    ['POST /v1/tasks/{id}:cancel', 'tasks/cancel'],
    ['GET|POST /v1/tasks/{id}:subscribe', 'tasks/resubscribe'],
    ['GET /v1/tasks/{id}', 'tasks/get'],
    [
      'POST /v1/tasks/{taskId}/pushNotificationConfigs',
      'tasks/pushNotificationConfig/set',
      { params: webhookParamsV03 },
    ],
    [
      'GET /v1/tasks/{id}/pushNotificationConfigs',
      'tasks/pushNotificationConfig/list',
      { result: (configs) => ({ configs }) },
    ],
    [
      'GET /v1/tasks/{id}/pushNotificationConfigs/{pushNotificationConfigId}',
      'tasks/pushNotificationConfig/get',
    ],
    [
      'DELETE /v1/tasks/{id}/pushNotificationConfigs/{pushNotificationConfigId}',
      'tasks/pushNotificationConfig/delete',
      { result: () => ({}) },
    ],
    ['GET /v1/card', 'agent/getAuthenticatedExtendedCard'],
  ]),
];

// A2A 0.3's REST bodies are the ProtoJSON of its gRPC messages. These functions rename them to the
// JSON-RPC params of the same version, and pass on what they do not know for the validators to judge.

type Value = Json | undefined;

function partOf(part: Json): Json {
  if (!isObject(part) || part.kind !== undefined) return part;
  const { file, data } = part;
  if (isObject(data)) return { ...part, data: isObject(data.data) ? data.data : data };
  if (!isObject(file)) return part;
  const bytes = file.fileWithBytes ?? file.file_with_bytes ?? file.bytes;
  const uri = file.fileWithUri ?? file.file_with_uri ?? file.uri;
  return { ...part, file: { ...file, bytes, uri } };
}

function messageOf(message: Value): Value {
  if (!isObject(message)) return message;
  const parts = message.content ?? message.parts;
  return { ...message, parts: Array.isArray(parts) ? parts.map(partOf) : parts };
}

function webhookIn(holder: JsonObject): Value {
  return (
    holder.pushNotificationConfig ??
    holder.push_notification_config ??
    holder.pushNotification ??
    holder.push_notification
  );
}

function sendParamsV03(body: JsonObject): JsonObject {
  const { configuration } = body;
  return {
    ...body,
    message: messageOf(body.message ?? body.request),
    configuration: isObject(configuration)
      ? { ...configuration, pushNotificationConfig: webhookIn(configuration) }
      : configuration,
  };
}

/** Clients send either the config alone or the whole request that wraps it. */
function webhookParamsV03(body: JsonObject): JsonObject {
  const webhook = webhookIn(isObject(body.config) ? body.config : body);
  const id = body.configId ?? body.config_id;
  return {
    taskId: body.taskId,
    pushNotificationConfig: isObject(webhook) ? { id, ...webhook } : webhook,
  };
}
