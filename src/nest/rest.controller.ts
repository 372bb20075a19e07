import { Controller, Delete, Get, Inject, Post, Req, Res, VERSION_NEUTRAL } from '@nestjs/common';
import { AgentGateway } from './agent-gateway';
import type { PlatformRequest, PlatformResponse } from './exchange';

/** A2A's REST routes: 1.0 at the root, 0.3 under /v1. */
@Controller({ path: ['', 'v1'], version: VERSION_NEUTRAL })
export class RestController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  /** Routed by `routeSends`. */
  send(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }

  @Get('tasks')
  list(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }

  @Get('tasks/:task')
  getOrSubscribe(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }

  @Post('tasks/:task')
  cancelOrSubscribe(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }

  @Post('tasks/:task/pushNotificationConfigs')
  setWebhook(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }

  @Get(['tasks/:task/pushNotificationConfigs', 'tasks/:task/pushNotificationConfigs/:webhook'])
  getWebhooks(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }

  @Delete('tasks/:task/pushNotificationConfigs/:webhook')
  deleteWebhook(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }
}

/** Express and Fastify escape a colon differently, so these routes wait until the platform is known. */
export function routeSends(platform: string): void {
  const colons = platform === 'fastify' ? ['::'] : ['\\:', '%3A'];
  const paths = colons.flatMap((colon) => [`message${colon}send`, `message${colon}stream`]);
  const { prototype } = RestController;
  Post(paths)(prototype, 'send', Object.getOwnPropertyDescriptor(prototype, 'send')!);
}
