import { Inject, Injectable } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import type { Agent } from '../a2a';
import { httpOptionsOf } from '../agent';
import {
  createCardHandler,
  createHttpHandler,
  isAgentRoute,
  normalBasePath,
  pathBelow,
  type HttpHandler,
} from '../http';
import { handleNodeRequest } from '../http/node-bridge';
import type { Services } from '../services';
import { nodeRequestOf, takeOver, type PlatformRequest, type PlatformResponse } from './exchange';
import { AGENT, PATH, SERVICES } from './tokens';

/** Carries the controllers' requests to the agent. */
@Injectable()
export class AgentGateway {
  private readonly handler: HttpHandler;
  private readonly cardHandler: HttpHandler;

  constructor(
    @Inject(SERVICES) services: Services,
    @Inject(AGENT) agent: Agent,
    @Inject(PATH) private readonly path: string,
    @Inject(ApplicationConfig) private readonly application: ApplicationConfig,
  ) {
    this.handler = createHttpHandler(agent, httpOptionsOf(services));
    this.cardHandler = createCardHandler(agent, httpOptionsOf(services));
  }

  /** The host sets its global prefix after the providers are made. */
  private get basePath(): string {
    return normalBasePath(`${this.application.getGlobalPrefix()}/${this.path}`);
  }

  serves(method: string, target: string): boolean {
    const path = pathBelow(this.basePath, `http://localhost/${target.slice(1)}`);
    return path !== undefined && isAgentRoute(method, path);
  }

  serve(request: PlatformRequest, response: PlatformResponse): Promise<void> {
    return this.carry(this.handler, request, response);
  }

  /** At any path, since a host may exclude the card from its prefix. */
  serveCard(request: PlatformRequest, response: PlatformResponse): Promise<void> {
    return this.carry(this.cardHandler, request, response);
  }

  private carry(
    handler: HttpHandler,
    native: PlatformRequest,
    response: PlatformResponse,
  ): Promise<void> {
    return handleNodeRequest(
      (request) => handler(request, { basePath: this.basePath, native }),
      nodeRequestOf(native),
      takeOver(response),
      { body: native.rawBody ?? native.body, url: native.originalUrl },
    );
  }
}
