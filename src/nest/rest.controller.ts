import { Controller, Delete, Get, Inject, Post, Req, Res } from '@nestjs/common';
import { AgentGateway } from './agent-gateway';
import type { PlatformRequest, PlatformResponse } from './exchange';

/** A2A's REST routes: 1.0 at the root, 0.3 under /v1. */
@Controller(['', 'v1'])
export class RestController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  /** `message:send` and `message:stream`: Express and Fastify escape a colon differently. */
  @Post('message:verb')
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
