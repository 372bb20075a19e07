import { Controller, Inject, Post, Req, Res, VERSION_NEUTRAL } from '@nestjs/common';
import { AgentGateway } from './agent-gateway';
import type { PlatformRequest, PlatformResponse } from './exchange';

/** Single calls, batches, notifications and streams, in every dialect. */
@Controller({ version: VERSION_NEUTRAL })
export class JsonRpcController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  @Post()
  call(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serveJsonRpc(req, res);
  }
}
