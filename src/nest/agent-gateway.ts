import { Inject, Injectable, RequestMethod, UnsupportedMediaTypeException } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import { isRouteExcluded } from '@nestjs/core/router/utils';
import type { Agent } from '../a2a';
import { httpOptionsOf } from '../app/agent';
import {
  createCardHandler,
  createHttpHandler,
  createNodeJsonRpcHandler,
  isAgentRoute,
  normalBasePath,
  pathBelow,
  type HttpHandler,
  type NodeJsonRpcHandler,
} from '../http';
import type { Services } from '../app/services';
import {
  bridgeOptionsOf,
  carry,
  nodeRequestOf,
  takeOver,
  type PlatformRequest,
  type PlatformResponse,
} from './exchange';
import { AGENT, PATH, SERVICES } from './tokens';

/** Carries the controllers' requests to the agent. */
@Injectable()
export class AgentGateway {
  private readonly handler: HttpHandler;
  private readonly cardHandler: HttpHandler;
  private readonly jsonRpcHandler: NodeJsonRpcHandler;

  constructor(
    @Inject(SERVICES) services: Services,
    @Inject(AGENT) agent: Agent,
    @Inject(PATH) private readonly path: string,
    @Inject(ApplicationConfig) private readonly application: ApplicationConfig,
  ) {
    this.handler = createHttpHandler(agent, httpOptionsOf(services));
    this.jsonRpcHandler = createNodeJsonRpcHandler(agent, httpOptionsOf(services));
    this.cardHandler = createCardHandler(agent, httpOptionsOf(services));
  }

  /** The host sets its global prefix after the providers are made, and may exclude routes from it. */
  private basePathOf(method = 'GET', target = '/'): string {
    const { exclude = [] } = this.application.getGlobalPrefixOptions();
    const verb = RequestMethod[method as keyof typeof RequestMethod];
    if (isRouteExcluded(exclude, target.split('?')[0]!, verb)) return this.path;
    return normalBasePath(`${this.application.getGlobalPrefix()}/${this.path}`);
  }

  private get jsonRpcPath(): string {
    return this.basePathOf('POST', this.path || '/');
  }

  serves(method: string, target: string): boolean {
    const path = pathBelow(this.basePathOf(method, target), `http://localhost/${target.slice(1)}`);
    return path !== undefined && isAgentRoute(method, path);
  }

  serve(request: PlatformRequest, response: PlatformResponse): Promise<void> {
    const { method, url } = nodeRequestOf(request);
    const basePath = this.basePathOf(method, request.originalUrl ?? url);
    return carry(this.handler, request, response, basePath);
  }

  serveJsonRpc(native: PlatformRequest, response: PlatformResponse): Promise<void> {
    const { body, url } = bridgeOptionsOf(native);
    const options = { body, url, basePath: this.jsonRpcPath, native };
    return this.jsonRpcHandler(nodeRequestOf(native), takeOver(response), options);
  }

  /** At any path, since a host may exclude the card from its prefix. */
  serveCard(request: PlatformRequest, response: PlatformResponse): Promise<void> {
    return carry(this.cardHandler, request, response, this.jsonRpcPath);
  }
}

const A2A_JSON = 'application/a2a+json';

export interface FastifyParsers {
  hasContentTypeParser(type: string): boolean;
  addContentTypeParser(
    type: string,
    parse: (
      request: { method: string; url: string },
      body: unknown,
      done: (error: Error | null) => void,
    ) => void,
  ): unknown;
}

/** Fastify refuses a media type that has no parser. This one leaves the body for the agent to read. */
export function admitA2aBodies(fastify: FastifyParsers, gateway: AgentGateway): void {
  if (fastify.hasContentTypeParser(A2A_JSON)) return;
  fastify.addContentTypeParser(A2A_JSON, ({ method, url }, _body, done) =>
    done(gateway.serves(method, url) ? null : new UnsupportedMediaTypeException()),
  );
}
