import { IsOptional } from 'class-validator';
import type { JsonObject } from '../../domain/json';
import type { PushConfig } from '../../domain/ports/push-store';
import type { Dialect } from '../dialect';
import { invalidField } from '../errors';
import { pathTo, readParams } from './read-params';
import { emptyAsAbsent, IsId, IsJsonObject, Rule } from './rules';

const MAX_LENGTH = 8192;

const isScheme = (value: unknown): boolean =>
  typeof value === 'string' && /^[\w!#%&'*+.^`|~-]{1,64}$/.test(value);

const isWebUrl = (value: unknown): boolean =>
  typeof value === 'string' &&
  value.length <= MAX_LENGTH &&
  /^https?:\/\/[^\p{Cc}\p{Cs}]+$/iu.test(value) &&
  URL.canParse(value);

const IsHeaderValue = (): PropertyDecorator =>
  Rule(
    `at most ${MAX_LENGTH} printable ASCII characters, since it is sent in a header`,
    (value) => typeof value === 'string' && value.length <= MAX_LENGTH && !/[^ -~]/.test(value),
    emptyAsAbsent,
  );

const IsSchemeList = (): PropertyDecorator =>
  Rule(
    'a list of HTTP authentication schemes, such as Bearer',
    (value) => Array.isArray(value) && value.length <= 20 && value.every(isScheme),
  );

class WebhookDto {
  @IsOptional() @IsId() id?: string;
  @Rule('an http or https URL', isWebUrl) url!: string;
  @IsOptional() @IsHeaderValue() token?: string;
  @IsOptional() @IsJsonObject() authentication?: JsonObject;
}

class AuthenticationDto {
  @IsOptional()
  @Rule('an HTTP authentication scheme, such as Bearer', isScheme, emptyAsAbsent)
  scheme?: string;

  @IsOptional() @IsSchemeList() schemes: string[] = [];
  @IsOptional() @IsHeaderValue() credentials?: string;
}

export interface Webhook extends Omit<PushConfig, 'id' | 'taskId' | 'caller'> {
  id?: string;
  /** Where the request gave the URL, for an error that names it. */
  field: string;
}

function readAuthentication(value: JsonObject, path: string): PushConfig['authentication'] {
  const { scheme, schemes, credentials } = readParams(AuthenticationDto, value, path);
  const named = scheme === undefined ? schemes : [scheme];
  if (named.length > 0) return { schemes: named, credentials };
  if (credentials === undefined) return undefined;
  throw invalidField(path, 'must name the scheme of its credentials, such as Bearer');
}

export function readWebhook(value: unknown, path: string, dialect: Dialect): Webhook {
  const { id, url, token, authentication } = readParams(WebhookDto, value, path);
  return {
    id,
    url,
    token,
    dialect,
    field: pathTo(path, 'url'),
    authentication:
      authentication && readAuthentication(authentication, pathTo(path, 'authentication')),
  };
}
