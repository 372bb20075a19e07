import type { IncomingMessage, ServerResponse } from 'node:http';
import type { HttpHandler } from '../http';
import { handleNodeRequest } from '../http/node-bridge';
import { nativeHandlers } from './native-handlers';
import type { HostOptions } from './options';
import { A2AWebStandardApp } from './web-standard';

export * from './shared';

export type A2AExpressOptions = HostOptions;

export type ExpressHandler = (
  req: IncomingMessage & { originalUrl: string; baseUrl: string; path: string; body?: unknown },
  res: ServerResponse,
  next: (error?: unknown) => void,
) => void;

function adapt(handle: HttpHandler, basePath?: string): ExpressHandler {
  return (req, res, next) => {
    const serve: HttpHandler = (request) => handle(request, { basePath, native: req });
    handleNodeRequest(serve, req, res, { body: req.body, url: req.originalUrl }).catch(next);
  };
}

export const { jsonRpcHandler, agentCardHandler, restHandler } = nativeHandlers(adapt);

/**
 * @example
 * new A2AExpressApp({ agent }).setupRoutes(express(), '/agent').listen(3000);
 */
export class A2AExpressApp {
  private readonly core: A2AWebStandardApp;

  constructor(options: A2AExpressOptions) {
    this.core = new A2AWebStandardApp(options);
  }

  /** Adds the agent's routes to an app or a router, and leaves all others to it. */
  setupRoutes<App extends { use(handler: ExpressHandler): unknown }>(
    app: App,
    basePath = this.core.basePath,
  ): App {
    app.use((req, res, next) => {
      const below = { method: req.method ?? 'GET', url: `http://localhost/${req.path.slice(1)}` };
      if (!this.core.serves(below, basePath)) return next();
      adapt(this.core.fetch, `${req.baseUrl}/${basePath}`)(req, res, next);
    });
    return app;
  }
}
