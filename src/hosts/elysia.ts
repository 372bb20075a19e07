import { normalBasePath, type HttpHandler } from '../http';
import { nativeHandlers } from './native-handlers';
import type { HostOptions } from './options';
import { A2AWebStandardApp } from './web-standard';

export * from './shared';

export type A2AElysiaOptions = HostOptions;

/** HostRequest it with `{ parse: 'none' }`, since the agent reads the body itself. */
export type ElysiaHandler = (context: { request: Request }) => Promise<Response>;

interface ElysiaApp {
  config: { prefix?: string };
  route(method: string, path: string, handler: ElysiaHandler, hook: { parse: 'none' }): unknown;
}

/** Elysia knows its errors by their code. */
class NotFound extends Error {
  readonly code = 'NOT_FOUND';
  readonly status = 404;
}

function adapt(handle: HttpHandler, basePath?: string): ElysiaHandler {
  return (context) => handle(context.request, { basePath, native: context });
}

export const { jsonRpcHandler, agentCardHandler, restHandler } = nativeHandlers(adapt);

/**
 * @example
 * new A2AElysiaApp({ agent }).setupRoutes(new Elysia({ adapter: node() }), '/agent').listen(3000);
 */
export class A2AElysiaApp {
  private readonly core: A2AWebStandardApp;

  constructor(options: A2AElysiaOptions) {
    this.core = new A2AWebStandardApp(options);
  }

  /** Adds the agent's routes, by a wildcard below `basePath`. The app's more exact routes win. */
  setupRoutes<App extends ElysiaApp>(app: App, basePath = this.core.basePath): App {
    const base = normalBasePath(basePath);
    const fullPath = `${app.config.prefix ?? ''}${base}`;
    const serve = adapt(this.core.fetch, fullPath);
    const handler: ElysiaHandler = (context) => {
      if (this.core.serves(context.request, fullPath)) return serve(context);
      throw new NotFound('NOT_FOUND');
    };
    app.route('POST', base || '/', handler, { parse: 'none' });
    for (const method of ['GET', 'HEAD', 'POST', 'DELETE']) {
      app.route(method, `${base}/*`, handler, { parse: 'none' });
    }
    return app;
  }
}
