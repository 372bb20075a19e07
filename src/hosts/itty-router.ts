import type { HttpHandler } from '../http';
import { nativeHandlers, withBody } from './native-handlers';
import type { HostOptions } from './options';
import { A2AWebStandardApp } from './web-standard';

export * from './shared';

export type A2AIttyRouterOptions = HostOptions;

export type IttyHandler = (request: Request) => Promise<Response>;

interface IttyRouter {
  all(path: string, handler: (request: Request) => Promise<Response> | undefined): unknown;
}

/** `withContent` uses up a body that is empty or not JSON, and keeps its text. */
function requestOf(request: Request & { content?: unknown }): Request {
  const { bodyUsed, content } = request;
  return bodyUsed && typeof content === 'string' ? withBody(request, content) : request;
}

function adapt(handle: HttpHandler, basePath?: string): IttyHandler {
  return (request) => handle(requestOf(request), { basePath, native: request });
}

export const { jsonRpcHandler, agentCardHandler, restHandler } = nativeHandlers(adapt);

/**
 * @example
 * const router = new A2AIttyRouterApp({ agent }).setupRoutes(AutoRouter(), '/agent');
 */
export class A2AIttyRouterApp {
  private readonly core: A2AWebStandardApp;

  constructor(options: A2AIttyRouterOptions) {
    this.core = new A2AWebStandardApp(options);
  }

  /** Adds the agent's routes and leaves all others to the router. `basePath` starts at the server's root. */
  setupRoutes<Router extends IttyRouter>(router: Router, basePath = this.core.basePath): Router {
    const serve = adapt(this.core.fetch, basePath);
    router.all('*', (request) =>
      this.core.serves(request, basePath) ? serve(request) : undefined,
    );
    return router;
  }
}
