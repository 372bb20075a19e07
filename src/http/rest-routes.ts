import type { Dialect } from '../a2a';
import type { JsonObject } from '../domain/json';
import { legacySendParams, legacyWebhookParams } from './legacy-rest-bodies';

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
    ['POST /v1/message:send', 'message/send', { params: legacySendParams }],
    ['POST /v1/message:stream', 'message/stream', { params: legacySendParams }],
    ['GET /v1/tasks', 'tasks/list', { result: ({ tasks }) => tasks }],
    ['POST /v1/tasks/{id}:cancel', 'tasks/cancel'],
    ['GET|POST /v1/tasks/{id}:subscribe', 'tasks/resubscribe'],
    ['GET /v1/tasks/{id}', 'tasks/get'],
    [
      'POST /v1/tasks/{taskId}/pushNotificationConfigs',
      'tasks/pushNotificationConfig/set',
      { params: legacyWebhookParams },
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
