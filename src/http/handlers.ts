import type { Agent } from '../a2a';
import { serveCard, serveExtendedCardV02 } from './agent-card';
import { serveJsonRpc } from './json-rpc';
import { serveMcp } from './mcp';
import { serveHealth, serveMetrics } from './monitoring';
import type { HttpHandler, HttpOptions } from './options';
import { PAGE_PATHS, servePage } from './page';
import { serveRest } from './rest';
import { REST_ROUTES } from './rest-routes';
import { Site } from './site';

type Serve = (request: Request, site: Site) => Promise<Response>;
type HandlerFactory = (agent: Agent, options?: HttpOptions) => HttpHandler;

const FIXED_PATHS = new Map<string | undefined, Serve>([
  ['/', serveJsonRpc],
  ['/.well-known/agent-card.json', serveCard],
  ['/.well-known/agent.json', serveCard],
  ['/agent/authenticatedExtendedCard', serveExtendedCardV02],
  ['/health', serveHealth],
  ['/health/live', serveHealth],
  ['/metrics', serveMetrics],
  ['/mcp', serveMcp],
  ...PAGE_PATHS.map((path) => [path, servePage] as const),
]);

/** Whether a request is the agent's, by its path below the base path. All others are the host's. */
export function isAgentRoute(method: string, path: string): boolean {
  if (path === '/') return method === 'POST';
  if (path === '/mcp') return ['POST', 'GET', 'DELETE'].includes(method);
  if (FIXED_PATHS.has(path)) return method === 'GET' || method === 'HEAD';
  return REST_ROUTES.some(({ verbs, pattern }) => verbs.includes(method) && pattern.test(path));
}

function factoryOf(serve: Serve): HandlerFactory {
  return (agent, options) => {
    const site = new Site(agent, options);
    return (request, mount) => serve(request, mount ? site.at(mount) : site);
  };
}

/** JSON-RPC, at whatever path it is mounted. */
export const createJsonRpcHandler = factoryOf(serveJsonRpc);

/** The REST routes of both versions, below `basePath`. */
export const createRestHandler = factoryOf(serveRest);

/** The public card, at whatever path it is mounted. */
export const createCardHandler = factoryOf(serveCard);

/** Readiness, or liveness at a path that ends in `/live`. */
export const createHealthHandler = factoryOf(serveHealth);

/** Prometheus metrics, at whatever path it is mounted. */
export const createMetricsHandler = factoryOf(serveMetrics);

/**
 * The whole HTTP interface. A host aborts `request.signal` when the client goes away, and calls
 * `agent.close()` before it stops listening.
 *
 * @example
 * const handle = createHttpHandler(agent, { apiKeys: [{ caller: 'ada', key }] });
 * const response = await handle(new Request('http://localhost/health'));
 */
export const createHttpHandler = factoryOf((request, site) =>
  (FIXED_PATHS.get(site.pathOf(request)) ?? serveRest)(request, site),
);
