import type { HttpHandler } from '../http';
import { nativeHandlers } from './native-handlers';
import type { HostOptions } from './options';
import { A2AWebStandardApp } from './web-standard';

export * from './shared';

export type A2AFreshOptions = HostOptions;

// Fresh 2 is published on JSR alone, so these name just the members that are used.
export type FreshHandler = (context: { req: Request }) => Promise<Response>;

type FreshMiddleware = (context: { req: Request; next(): Promise<Response> }) => Promise<Response>;

function adapt(handle: HttpHandler, basePath?: string): FreshHandler {
  return (context) => handle(context.req, { basePath, native: context });
}

export const { jsonRpcHandler, agentCardHandler, restHandler } = nativeHandlers(adapt);

/**
 * @example
 * export const app = new A2AFreshApp({ agent }).setupRoutes(new App(), '/agent').fsRoutes();
 */
export class A2AFreshApp {
  private readonly core: A2AWebStandardApp;

  constructor(options: A2AFreshOptions) {
    this.core = new A2AWebStandardApp(options);
  }

  /** Adds the agent's routes and leaves all others to the app. `basePath` starts at the server's root. */
  setupRoutes<App extends { use(middleware: FreshMiddleware): unknown }>(
    app: App,
    basePath = this.core.basePath,
  ): App {
    const serve = adapt(this.core.fetch, basePath);
    app.use((context) =>
      this.core.serves(context.req, basePath) ? serve(context) : context.next(),
    );
    return app;
  }
}
