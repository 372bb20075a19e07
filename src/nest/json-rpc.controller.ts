import { Controller, Inject, Post, Req, Res } from '@nestjs/common';
import { AgentGateway } from './agent-gateway';
import type { PlatformRequest, PlatformResponse } from './exchange';

/** Single calls, batches, notifications and streams, in every dialect. */
@Controller()
export class JsonRpcController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  @Post()
  call(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }
}
