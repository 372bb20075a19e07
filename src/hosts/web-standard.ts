import { withDefaults } from '../a2a';
import {
  createCardHandler,
  createHttpHandler,
  createJsonRpcHandler,
  createRestHandler,
  findRestBasePath,
  isAgentRoute,
  normalBasePath,
  pathBelow,
  type HttpHandler,
  type HttpOptions,
} from '../http';
import type {
  AgentCardHandlerOptions,
  HostOptions,
  JsonRpcHandlerOptions,
  RestHandlerOptions,
} from './options';

export type { HttpHandler, HostRequest } from '../http';
export { handleNodeRequest } from '../http/node-bridge';
export * from './shared';

export type A2AWebStandardOptions = HostOptions;

type FindBasePath = (request: Request) => string | undefined;

const CARD_PATH = /\/\.well-known\/[^/]+$/;

const ownPath = (request: Request): string => new URL(request.url).pathname;

function besideCard(request: Request): string | undefined {
  const path = ownPath(request);
  return CARD_PATH.test(path) ? path.replace(CARD_PATH, '') : undefined;
}

function handlerOf(
  create: typeof createHttpHandler,
  options: HostOptions,
  findBasePath?: FindBasePath,
): HttpHandler {
  if (!options?.agent?.core) {
    throw new TypeError(
      'Give { agent }, the awaited result of startAgent() from durable-sparc/agent.',
    );
  }
  const { agent, ...given } = options;
  const settings: HttpOptions = withDefaults(agent.http, given);
  const handle = create(agent.core, settings);
  const logger = given.logger ?? agent.core.logger;
  return async (request, { basePath = given.basePath, native, peerAddress } = {}) => {
    const response = await handle(request, {
      basePath: basePath ?? findBasePath?.(request),
      native,
      peerAddress,
    });
    const { method } = request;
    logger.debug('Answered a request', { method, path: ownPath(request), status: response.status });
    return response;
  };
}

/** JSON-RPC and its streams, at whatever path it is mounted. */
export const jsonRpcHandler = (options: JsonRpcHandlerOptions): HttpHandler =>
  handlerOf(createJsonRpcHandler, options, ownPath);

/** The public card. It names `basePath`, or else the path before `/.well-known`, as the agent's. */
export const agentCardHandler = (options: AgentCardHandlerOptions): HttpHandler =>
  handlerOf(createCardHandler, options, besideCard);

/** The REST routes of both versions, below whatever path it is mounted at. */
export const restHandler = (options: RestHandlerOptions): HttpHandler =>
  handlerOf(createRestHandler, options, findRestBasePath);

/**
 * The whole agent as one function from `Request` to `Response`, which every host's app is built on.
 *
 * @example
 * const a2a = new A2AWebStandardApp({ agent, basePath: '/agent' });
 * Deno.serve((request, { remoteAddr }) =>
 *   a2a.serves(request) ? a2a.fetch(request, { peerAddress: remoteAddr.hostname }) : yourApp(request),
 * );
 */
export class A2AWebStandardApp {
  readonly basePath: string;
  /** Aborting `request.signal`, or cancelling the response's body, frees a stream. */
  readonly fetch: HttpHandler;

  constructor(options: A2AWebStandardOptions) {
    this.fetch = handlerOf(createHttpHandler, options);
    this.basePath = normalBasePath(options.basePath);
  }

  /** Whether the request is for one of the agent's routes. Leave any other to the host. */
  serves({ method, url }: Pick<Request, 'method' | 'url'>, basePath = this.basePath): boolean {
    const path = pathBelow(normalBasePath(basePath), url);
    return path !== undefined && isAgentRoute(method, path);
  }
}
