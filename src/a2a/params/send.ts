import { IsOptional } from 'class-validator';
import type { Message } from '../../domain/content';
import type { Json, JsonObject } from '../../domain/json';
import type { Dialect } from '../dialect';
import { invalidField } from '../errors';
import { readPart } from './part';
import { readParams } from './read-params';
import { IsCount, IsFlag, IsId, IsIdList, IsJsonObject, IsKeyword, Rule } from './rules';
import { readWebhook, type Webhook } from './webhook';

const MAX_PARTS = 1000;
const MAX_LIST = 100;

const ROLES = new Map<unknown, Message['role']>([
  ['user', 'user'],
  ['ROLE_USER', 'user'],
  [1, 'user'],
  ['agent', 'agent'],
  ['ROLE_AGENT', 'agent'],
  [2, 'agent'],
]);

const IsRole = (): PropertyDecorator =>
  Rule(
    'ROLE_USER or ROLE_AGENT (in A2A 0.3, user or agent)',
    (value) => ROLES.has(value),
    (value) => ROLES.get(value) ?? value,
  );

const IsPartList = (): PropertyDecorator =>
  Rule(
    `a list of 1 to ${MAX_PARTS} parts`,
    (value) => Array.isArray(value) && value.length > 0 && value.length <= MAX_PARTS,
  );

class MessageDto {
  @IsOptional() @IsKeyword(['message']) kind?: string;
  @IsId() messageId!: string;
  @IsRole() role!: Message['role'];
  @IsPartList() parts!: Json[];
  @IsOptional() @IsId() taskId?: string;
  @IsOptional() @IsId() contextId?: string;
  @IsOptional() @IsIdList(MAX_LIST) referenceTaskIds?: string[];
  @IsOptional() @IsIdList(MAX_LIST) extensions?: string[];
  @IsOptional() @IsJsonObject() metadata?: JsonObject;
}

class ConfigurationDto {
  @IsOptional() @IsIdList(MAX_LIST) acceptedOutputModes?: string[];
  @IsOptional() @IsCount(0) historyLength?: number;
  @IsOptional() @IsFlag() returnImmediately?: boolean;
  @IsOptional() @IsFlag() blocking?: boolean;
  @IsOptional() @IsJsonObject() taskPushNotificationConfig?: JsonObject;
  @IsOptional() @IsJsonObject() pushNotificationConfig?: JsonObject;
}

class SendDto {
  @IsJsonObject() message!: JsonObject;
  @IsOptional() @IsJsonObject() configuration: JsonObject = {};
  @IsOptional() @IsJsonObject() metadata: JsonObject = {};
}

export interface SendRequest {
  message: Message;
  metadata?: JsonObject;
  /** As it was sent, since task options may lie flat in it. */
  configuration?: JsonObject;
  webhook?: Webhook;
}

export interface SendParams extends SendRequest {
  blocking: boolean;
  historyLength?: number;
}

export function readMessage(value: unknown, path = 'message'): Message {
  const { kind: _kind, ...message } = readParams(MessageDto, value, path);
  const parts = message.parts.map((part, index) => readPart(part, `${path}.parts[${index}]`));
  if (parts.every((part) => part.kind === 'text' && part.text.trim() === '')) {
    throw invalidField(`${path}.parts`, 'must hold some text, data or a file');
  }
  return { ...message, parts };
}

export function readSendParams(params: unknown, dialect: Dialect): SendParams {
  const { message, configuration, metadata } = readParams(SendDto, params);
  const given = readParams(ConfigurationDto, configuration, 'configuration');
  const field = given.pushNotificationConfig
    ? 'pushNotificationConfig'
    : 'taskPushNotificationConfig';
  return {
    message: readMessage(message),
    metadata,
    configuration,
    webhook: given[field] && readWebhook(given[field], `configuration.${field}`, dialect),
    blocking: dialect === '1.0' ? !given.returnImmediately : given.blocking === true,
    historyLength: given.historyLength,
  };
}
