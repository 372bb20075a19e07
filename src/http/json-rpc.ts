import {
  findDialect,
  isObject,
  ResultStream,
  toProtocolError,
  type CallOrigin,
  type Dialect,
  type JsonRpcOutcome,
} from '../a2a';
import type { JsonObject } from '../domain/json';
import { JsonRpcErrorCode, type JsonRpcId } from '../jsonrpc';
import { admit, extensionHeaders, versionOf } from './admission';
import type { PlainRequest, RequestHead } from './incoming';
import { jsonTextOf, readBytes } from './request-body';
import { headersFor, jsonReply, type PlainReply, responseOf, wrongMethod } from './responses';
import type { Site } from './site';
import { loneEventReply, type SseFraming, sseResponse, type StreamReply, streamReply } from './sse';

type Reply = PlainReply | StreamReply;

/** Refusals that proxies and HTTP clients act on. Every other answer has the status 200. */
const STATUSES_KEPT = [429, 503];
const REFUSALS: number[] = [JsonRpcErrorCode.MethodNotFound, JsonRpcErrorCode.InvalidParams];

function eventNameV03({ kind, final }: JsonObject): string {
  if (kind === 'artifact-update') return kind;
  return final === true ? 'status-update' : 'task-status-update';
}

function framingFor(id: JsonRpcId, dialect: Dialect | undefined): SseFraming {
  const named = dialect === '0.3';
  return {
    result: (result) => ({
      name: named ? eventNameV03(result) : undefined,
      data: { jsonrpc: '2.0', id, result },
    }),
    error: (error) => ({
      name: 'error',
      data: { jsonrpc: '2.0', id, error: error.inDialect(dialect) },
    }),
  };
}

function loneNotificationIn(text: string): JsonObject | undefined {
  try {
    const call: unknown = JSON.parse(text);
    return isObject(call) && call.id === undefined ? call : undefined;
  } catch {
    return undefined;
  }
}

async function outcomeOf(text: string, origin: CallOrigin, site: Site): Promise<JsonRpcOutcome> {
  const outcome = await site.agent.process(text, origin);
  if (outcome.response !== null || !site.settings.answerRefusedNotifications) return outcome;
  if (!loneNotificationIn(text)) return outcome;
  // A call reaches no method, and so has no dialect and no error, only when its method is unknown.
  const unknown = { code: JsonRpcErrorCode.MethodNotFound, message: 'Method not found' };
  const error =
    outcome.error?.inDialect(outcome.dialect).toJSON() ?? (outcome.dialect ? undefined : unknown);
  if (!error || !REFUSALS.includes(error.code)) return outcome;
  return { response: { jsonrpc: '2.0', id: null, error } };
}

function respond(outcome: JsonRpcOutcome, request: RequestHead, site: Site): Reply {
  const { response, dialect, streams, error } = outcome;
  if (response === null) return { status: 204, headers: {} };
  if (Array.isArray(response)) return jsonReply(response);
  const framing = framingFor(response.id, dialect);
  if ('result' in response && response.result instanceof ResultStream) {
    return streamReply(response.result, framing, request, site);
  }
  if (error && STATUSES_KEPT.includes(error.httpStatus)) {
    return jsonReply(response, error.httpStatus, headersFor(error));
  }
  // The official 0.3 clients read an error only from the stream that they asked for.
  // The Python one leaves its library's */* beside it.
  const accept = request.headers.get('accept') ?? '';
  const readsOnlyEvents =
    streams &&
    dialect === '0.3' &&
    accept.includes('text/event-stream') &&
    !accept.includes('json');
  return error && readsOnlyEvents ? loneEventReply(framing.error(error)) : jsonReply(response);
}

export async function answerJsonRpc(
  request: Request | PlainRequest,
  readBody: (maxBytes: number) => Promise<Buffer>,
  site: Site,
): Promise<Reply> {
  try {
    const origin = await admit(request, site);
    const text = jsonTextOf(request, await readBody(site.settings.maxBodyBytes));
    const reply = respond(await outcomeOf(text, origin, site), request, site);
    return { ...reply, headers: { ...reply.headers, ...extensionHeaders(request) } };
  } catch (thrown) {
    const error = toProtocolError(thrown, site.logger);
    const status = error.reason === 'PARSE_ERROR' ? 200 : error.httpStatus;
    // With no method to go by, a request that names no version is one of 0.3.
    const shown = error.inDialect(findDialect(versionOf(request) || '0.3'));
    return jsonReply({ jsonrpc: '2.0', id: null, error: shown }, status, headersFor(error));
  }
}

export async function serveJsonRpc(request: Request, site: Site): Promise<Response> {
  if (request.method !== 'POST') return wrongMethod('POST');
  const reply = await answerJsonRpc(request, (maxBytes) => readBytes(request, maxBytes), site);
  return 'events' in reply ? sseResponse(reply) : responseOf(reply);
}
