import { ModelBusyError, PermanentError } from '../../domain/errors';
import { messageOf } from '../failure';
import { retryAfterMs } from '../retry-after';
import type { Endpoint } from './endpoint';

/** An SDK error, or the bare error object that a server sent in mid-stream. */
export interface ProviderFailure {
  name?: string;
  statusCode?: number;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
  type?: unknown;
  code?: unknown;
  cause?: unknown;
}

const NO_QUOTA =
  /insufficient[_ ](quota|credit|balance)|credit balance|billing_(error|hard_limit)/i;
const BAD_KEY = /authentication_error|invalid_api_key|API_KEY_INVALID|(incorrect|invalid) api key/i;
const NO_MODEL = /model_not_found|(invalid|unknown) model|not a valid model/i;
const TOO_LONG =
  /context[_ ](length|window|size|limit)|(prompt|input) is too long|request too large|too many (input )?tokens/i;
const QUOTED_CHARACTERS = 300;

export function overlongPrompt(detail: string): PermanentError {
  return new PermanentError(
    `The prompt is too long for the model (${detail}). Shorten the request, set ` +
      "SPARC_MODEL_CONTEXT to the model's real context, or choose a larger model with SPARC_MODEL.",
  );
}

/** Tells a failure that is worth a retry from one that needs a person, and names the cure. */
export function classifyFailure(
  error: unknown,
  endpoint: Endpoint,
): ModelBusyError | PermanentError {
  const failure = (error ?? {}) as ProviderFailure;
  const { urlVariable, keyVariable, model } = endpoint;
  const server = `The model server at ${new URL(endpoint.baseUrl).host}`;
  const status = failure.statusCode ?? statusInStream(failure);
  const said = quote(error, endpoint.key);
  // Errors of the SDK's own making may repeat the model's text, which proves nothing.
  const isFromServer = failure.statusCode !== undefined || failure.name === undefined;
  const clues = isFromServer
    ? [messageOf(error), failure.responseBody, failure.type, failure.code].map(String).join(' ')
    : '';

  if (status === 402 || NO_QUOTA.test(clues)) {
    return new PermanentError(
      `${server} says that the account has no quota left. Add credit, or change ${keyVariable}.`,
    );
  }
  // Not quoted: servers echo parts of a bad key.
  if (status === 401 || BAD_KEY.test(clues)) {
    return new PermanentError(`${server} refused the key. Check ${keyVariable}.`);
  }
  if (status === 413 || TOO_LONG.test(clues)) return overlongPrompt(said);
  if (status === 404 || NO_MODEL.test(clues)) {
    const pull = endpoint.provider === 'ollama' ? `, or run \`ollama pull ${model}\`` : '';
    return new PermanentError(
      `${server} does not know the model ${model} (${said}). Check SPARC_MODEL and ${urlVariable}${pull}.`,
    );
  }
  if (status === undefined || status < 300) {
    return new ModelBusyError(
      `${server} gave no whole reply (${said}). If this goes on, check the server and ${urlVariable}.`,
    );
  }
  const answer = `${server} answered ${status} (${said}).`;
  if ([408, 409, 429].includes(status) || status >= 500) {
    return new ModelBusyError(answer, waitOf(failure.responseHeaders ?? {}));
  }
  if (status === 403)
    return new PermanentError(`${answer} Check that ${keyVariable} may use ${model}.`);
  return new PermanentError(`${answer} Check SPARC_MODEL and ${urlVariable}.`);
}

function statusInStream({ code, type }: ProviderFailure): number | undefined {
  if (typeof code === 'number' && code >= 400 && code < 600) return code;
  return type === 'invalid_request_error' ? 400 : undefined;
}

function waitOf(headers: Record<string, string>): number | undefined {
  const exact = Number(headers['retry-after-ms']);
  return exact > 0 && Number.isFinite(exact)
    ? Math.round(exact)
    : retryAfterMs(headers['retry-after']);
}

/** The server's own words, on one short line and without the key. */
function quote(error: unknown, key: string | undefined): string {
  const { cause, statusCode } = (error ?? {}) as ProviderFailure;
  const text = messageOf(statusCode === undefined && cause ? cause : error);
  return (key ? text.replaceAll(key, '[key]') : text)
    .slice(0, QUOTED_CHARACTERS)
    .replace(/[\p{Cc}\s]+/gu, ' ')
    .trim();
}
