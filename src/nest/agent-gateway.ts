import { Inject, Injectable } from '@nestjs/common';
import type { BeforeApplicationShutdown, OnModuleInit } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import type { Agent } from '../a2a';
import { assembleAgent, assembleHandler } from '../agent';
import { handleNodeRequest } from '../http/node-bridge';
import type { HttpHandler } from '../http/options';
import type { Services } from '../services';
import { nodeRequestOf, takeOver, type PlatformRequest, type PlatformResponse } from './exchange';
import { SparcRuntime } from './sparc-runtime';
import { SERVICES } from './tokens';

/** Carries the controllers' requests to the agent. */
@Injectable()
export class AgentGateway implements OnModuleInit, BeforeApplicationShutdown {
  private agent?: Agent;
  private handler!: HttpHandler;

  constructor(
    @Inject(SERVICES) private readonly services: Services,
    @Inject(SparcRuntime) private readonly runtime: SparcRuntime,
    @Inject(ApplicationConfig) private readonly application: ApplicationConfig,
  ) {}

  /** The host sets its global prefix after the providers are made. */
  onModuleInit(): Promise<void> {
    const prefix = this.application.getGlobalPrefix().split('/').filter(Boolean);
    return this.services.closers.orClose(() => {
      this.agent = assembleAgent(this.services, this.runtime.health);
      this.handler = assembleHandler(this.services, this.agent, ['', ...prefix].join('/'));
    });
  }

  serve(request: PlatformRequest, response: PlatformResponse): Promise<void> {
    const options = { body: request.rawBody ?? request.body, url: request.originalUrl };
    return handleNodeRequest(this.handler, nodeRequestOf(request), takeOver(response), options);
  }

  /** Open streams would keep the HTTP server from closing. Their clients resume elsewhere. */
  beforeApplicationShutdown(): void {
    this.agent?.close();
  }
}
