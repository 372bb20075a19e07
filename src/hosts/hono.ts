import type { HttpHandler } from '../http';
import { nativeHandlers, withBody } from './native-handlers';
import type { HostOptions } from './options';
import { A2AWebStandardApp } from './web-standard';

export * from './shared';

export type A2AHonoOptions = HostOptions;

interface HonoContext {
  req: { raw: Request; arrayBuffer(): Promise<ArrayBuffer> };
}

export type HonoHandler = (context: HonoContext) => Promise<Response>;

type HonoMiddleware = (context: HonoContext, next: () => Promise<void>) => Promise<Response | void>;

/** Hono keeps a body that a middleware has read. */
async function requestOf({ req }: HonoContext): Promise<Request> {
  return req.raw.bodyUsed ? withBody(req.raw, await req.arrayBuffer()) : req.raw;
}

function adapt(handle: HttpHandler, basePath?: string): HonoHandler {
  return async (context) => handle(await requestOf(context), { basePath, native: context });
}

export const { jsonRpcHandler, agentCardHandler, restHandler } = nativeHandlers(adapt);

/**
 * @example
 * serve(new A2AHonoApp({ agent }).setupRoutes(new Hono(), '/agent'));
 */
export class A2AHonoApp {
  private readonly core: A2AWebStandardApp;

  constructor(options: A2AHonoOptions) {
    this.core = new A2AWebStandardApp(options);
  }

  /** Adds the agent's routes and leaves all others to the app. `basePath` starts at the server's root. */
  setupRoutes<App extends { use(middleware: HonoMiddleware): unknown }>(
    app: App,
    basePath = this.core.basePath,
  ): App {
    const serve = adapt(this.core.fetch, basePath);
    app.use((context, next) =>
      this.core.serves(context.req.raw, basePath) ? serve(context) : next(),
    );
    return app;
  }
}
