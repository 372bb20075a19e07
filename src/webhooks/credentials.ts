import { PermanentError } from '../domain/errors';
import type { WebhookCredentials } from '../domain/ports/webhooks';

const SCHEME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t -~]*$/;

/** The headers that prove to a receiver who calls. Both dialects use the same ones. */
export function credentialHeaders(
  url: URL,
  { token, authentication }: WebhookCredentials,
): Record<string, string> {
  const headers: Record<string, string> = {};
  if (token) headers['X-A2A-Notification-Token'] = headerValue(token, 'token');
  if (authentication?.credentials) {
    const scheme = authentication.schemes[0]?.trim() || 'Bearer';
    if (!SCHEME.test(scheme)) {
      throw new PermanentError("The webhook's scheme must be one word, such as Bearer or Basic.");
    }
    headers.Authorization = `${scheme} ${headerValue(authentication.credentials, 'credentials')}`;
  }
  if (url.username || url.password) headers.Authorization ??= basicOf(url);
  return headers;
}

function headerValue(text: string, field: string): string {
  const value = text.trim();
  if (HEADER_VALUE.test(value)) return value;
  throw new PermanentError(
    `The webhook's ${field} must be printable ASCII on one line, to fit an HTTP header.`,
  );
}

function basicOf({ username, password }: URL): string {
  try {
    return `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}`;
  } catch {
    throw new PermanentError("Write a % in the user or password of the webhook's URL as %25.");
  }
}
