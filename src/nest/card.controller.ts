import { Controller, Get, Inject, Req, Res } from '@nestjs/common';
import { AgentGateway } from './agent-gateway';
import type { PlatformRequest, PlatformResponse } from './exchange';

/** The public agent card under both of its names, and the card for known callers. */
@Controller()
export class CardController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  @Get(['.well-known/agent-card.json', '.well-known/agent.json'])
  card(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }

  @Get(['extendedAgentCard', 'v1/card'])
  extendedCard(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }
}
