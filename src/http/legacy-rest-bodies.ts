import { isObject } from '../a2a';
import type { Json, JsonObject } from '../domain/json';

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

export function legacySendParams(body: JsonObject): JsonObject {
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
export function legacyWebhookParams(body: JsonObject): JsonObject {
  const webhook = webhookIn(isObject(body.config) ? body.config : body);
  const id = body.configId ?? body.config_id;
  return {
    taskId: body.taskId,
    pushNotificationConfig: isObject(webhook) ? { id, ...webhook } : webhook,
  };
}
