import { Controller, Get, Header, Inject, Req, Res, VERSION_NEUTRAL } from '@nestjs/common';
import type { Agent } from '../a2a';
import { httpOptionsOf } from '../app/agent';
import type { Services } from '../app/services';
import { createHealthHandler, createMetricsHandler, type HttpHandler } from '../http';
import { carry, type PlatformRequest, type PlatformResponse } from './exchange';
import { AGENT, SERVICES } from './tokens';

@Controller({ path: 'health', version: VERSION_NEUTRAL })
export class HealthController {
  private readonly handler: HttpHandler;

  constructor(@Inject(SERVICES) services: Services, @Inject(AGENT) agent: Agent) {
    this.handler = createHealthHandler(agent, httpOptionsOf(services));
  }

  /** 200 only when a task could run now. */
  @Get()
  ready(@Req() native: PlatformRequest, @Res() response: PlatformResponse): Promise<void> {
    return carry(this.handler, native, response);
  }

  @Get('live')
  @Header('cache-control', 'no-store')
  live(): object {
    return { status: 'ok' };
  }
}

/** Served by every role, to the callers that the A2A routes would admit. */
@Controller({ path: 'metrics', version: VERSION_NEUTRAL })
export class MetricsController {
  private readonly handler: HttpHandler;

  constructor(@Inject(SERVICES) services: Services, @Inject(AGENT) agent: Agent) {
    this.handler = createMetricsHandler(agent, httpOptionsOf(services));
  }

  @Get()
  metrics(@Req() native: PlatformRequest, @Res() response: PlatformResponse): Promise<void> {
    return carry(this.handler, native, response);
  }
}
