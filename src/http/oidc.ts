import type { JWTVerifyGetKey } from 'jose';
import { isObject, unavailable } from '../a2a';
import type { Logger } from '../domain/ports/logger';
import type { OidcSettings } from './options';

const FETCH_TIMEOUT_MS = 5000;
const CLOCK_TOLERANCE_SECONDS = 30;

/** Keeps a token's subject apart from the caller of an API key with the same name. */
const CALLER_PREFIX = 'oidc:';

export function discoveryUrlOf(issuer: string): string {
  return `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
}

interface Issuer {
  /** As the issuer itself spells it. */
  name: string;
  keys: JWTVerifyGetKey;
}

async function discover(issuer: string): Promise<Issuer> {
  const url = discoveryUrlOf(issuer);
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const found: unknown = await response.json();
  if (!isObject(found) || typeof found.jwks_uri !== 'string') {
    throw new Error(`${url} names no jwks_uri`);
  }
  if (typeof found.issuer !== 'string' || discoveryUrlOf(found.issuer) !== url) {
    throw new Error(`${url} describes another issuer`);
  }
  const { createRemoteJWKSet } = await import('jose');
  const keys = createRemoteJWKSet(new URL(found.jwks_uri), { timeoutDuration: FETCH_TIMEOUT_MS });
  return { name: found.issuer, keys };
}

/** A key set that cannot be fetched is the issuer's fault, and no reason to refuse a token for good. */
async function isTokensFault(error: unknown): Promise<boolean> {
  const { errors } = await import('jose');
  return (
    error instanceof errors.JOSEError &&
    error.code !== errors.JOSEError.code &&
    !(error instanceof errors.JWKSTimeout || error instanceof errors.JWKSInvalid)
  );
}

/** Gives the caller of a JWT that the issuer signed for our audience, or undefined. */
export function createTokenVerifier(
  { issuer, audience }: OidcSettings,
  logger: Logger,
): (token: string) => Promise<string | undefined> {
  let discovery: Promise<Issuer> | undefined;
  const known = (): Promise<Issuer> =>
    (discovery ??= discover(issuer).catch((error: unknown) => {
      discovery = undefined;
      throw error;
    }));

  return async (token) => {
    if (token.split('.').length !== 3) return undefined;
    try {
      // Loaded by the first token, so that no start waits for it.
      const { jwtVerify } = await import('jose');
      const { name, keys } = await known();
      const { payload } = await jwtVerify(token, keys, {
        issuer: name,
        audience,
        requiredClaims: ['sub', 'exp'],
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
      });
      return typeof payload.sub === 'string' && payload.sub
        ? CALLER_PREFIX + payload.sub
        : undefined;
    } catch (error) {
      if (await isTokensFault(error)) return undefined;
      logger.warn("The OIDC issuer's keys could not be read", { issuer, error });
      throw unavailable("The token issuer's keys cannot be read. Retry shortly.");
    }
  };
}
