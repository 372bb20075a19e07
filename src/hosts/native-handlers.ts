import type { HttpHandler } from '../http';
import type { AgentCardHandlerOptions, JsonRpcHandlerOptions, RestHandlerOptions } from './options';
import { agentCardHandler, jsonRpcHandler, restHandler } from './web-standard';

export interface NativeHandlers<Handler> {
  /** JSON-RPC and its streams, at whatever path it is mounted. */
  jsonRpcHandler: (options: JsonRpcHandlerOptions) => Handler;
  /** The public card. It names `basePath`, or else the path before `/.well-known`, as the agent's. */
  agentCardHandler: (options: AgentCardHandlerOptions) => Handler;
  /** The REST routes of both versions, below whatever path it is mounted at. */
  restHandler: (options: RestHandlerOptions) => Handler;
}

/** The three lone handlers, in the form that `adapt` gives them. */
export function nativeHandlers<Handler>(
  adapt: (handle: HttpHandler) => Handler,
): NativeHandlers<Handler> {
  return {
    jsonRpcHandler: (options) => adapt(jsonRpcHandler(options)),
    agentCardHandler: (options) => adapt(agentCardHandler(options)),
    restHandler: (options) => adapt(restHandler(options)),
  };
}

/** A request whose body the host has read, with that body put back. */
export function withBody(read: Request, body: ArrayBuffer | string): Request {
  const { url, method, headers, signal } = read;
  // A request's own signal would stop following this one once the request was collected.
  return Object.defineProperty(new Request(url, { method, headers, body }), 'signal', {
    value: signal,
  });
}
