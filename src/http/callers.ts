import { createHash } from 'node:crypto';
import type { Logger } from '../domain/ports/logger';
import { createTokenVerifier } from './oidc';
import type { HttpSettings, UserBuilder } from './options';

/** Keys are looked up by hash, so the time that a lookup takes says nothing of any key. */
function hashOf(key: string): string {
  return createHash('sha256').update(key).digest('hex');
}

function bearerOf({ headers }: Request): string | undefined {
  const authorization = headers.get('authorization') ?? '';
  return /^bearer\s/i.test(authorization) ? authorization.slice('bearer'.length).trim() : undefined;
}

/** Finds callers by API key or JWT. Undefined when neither is set up. */
export function createUserBuilder(
  { apiKeys, oidc }: Pick<HttpSettings, 'apiKeys' | 'oidc'>,
  logger: Logger,
): UserBuilder | undefined {
  if (apiKeys.length === 0 && !oidc) return undefined;
  const callers = new Map(apiKeys.map(({ caller, key }) => [hashOf(key), caller]));
  const holderOf = (key?: string | null): string | undefined =>
    key ? callers.get(hashOf(key)) : undefined;
  const verify = oidc && createTokenVerifier(oidc, logger);

  return (request) => {
    const bearer = bearerOf(request);
    const holder = holderOf(bearer) ?? holderOf(request.headers.get('x-api-key'));
    return holder ?? (bearer ? verify?.(bearer) : undefined);
  };
}
