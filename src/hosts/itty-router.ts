import type { HttpHandler } from '../http';
import { nativeHandlers } from './native-handlers';
import type { HostOptions } from './options';
import { A2AWebStandardApp } from './web-standard';

export * from './shared';

export type A2AIttyRouterOptions = HostOptions;

export type IttyHandler = (request: Request) => Promise<Response>;

interface IttyRouter {
  all(path: string, handler: (request: Request) => Promise<Response> | undefined): unknown;
}

function adapt(handle: HttpHandler, basePath?: string): IttyHandler {
  return (request) => handle(request, { basePath, native: request });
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
