import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { HttpHandler } from '../http';
import { type BridgeOptions, handleNodeRequest } from '../http/node-bridge';

/** What either of Nest's platforms gives as a request: Fastify wraps Node's, Express extends it. */
export type PlatformRequest = (IncomingMessage | { raw: IncomingMessage }) & {
  body?: unknown;
  rawBody?: Buffer;
  originalUrl?: string;
};

export type PlatformResponse = ServerResponse | FastifyReply;

interface FastifyReply {
  raw: ServerResponse;
  getHeaders(): OutgoingHttpHeaders;
  hijack(): unknown;
}

export function nodeRequestOf(request: PlatformRequest): IncomingMessage {
  return 'raw' in request ? request.raw : request;
}

/** Takes the response over from the platform, with the headers that the host's hooks have set. */
export function takeOver(response: PlatformResponse): ServerResponse {
  if (!('raw' in response)) return response;
  for (const [name, value] of Object.entries(response.getHeaders())) {
    if (value !== undefined) response.raw.setHeader(name, value);
  }
  response.hijack();
  return response.raw;
}

export function bridgeOptionsOf(native: PlatformRequest): BridgeOptions {
  return { body: native.rawBody ?? native.body, url: native.originalUrl };
}

/** Answers the platform's request with a web handler. */
export function carry(
  handler: HttpHandler,
  native: PlatformRequest,
  response: PlatformResponse,
  basePath?: string,
): Promise<void> {
  return handleNodeRequest(
    (request) => handler(request, { basePath, native }),
    nodeRequestOf(native),
    takeOver(response),
    bridgeOptionsOf(native),
  );
}
