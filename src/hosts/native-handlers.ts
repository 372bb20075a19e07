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
