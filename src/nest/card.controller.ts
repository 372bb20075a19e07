import { Controller, Get, Inject, Req, Res, VERSION_NEUTRAL } from '@nestjs/common';
import { AgentGateway } from './agent-gateway';
import type { PlatformRequest, PlatformResponse } from './exchange';

/** The public agent card under both of its names, and the card for known callers. */
@Controller({ version: VERSION_NEUTRAL })
export class CardController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  @Get(['.well-known/agent-card.json', '.well-known/agent.json'])
  card(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serveCard(req, res);
  }

  @Get(['extendedAgentCard', 'v1/card', 'agent/authenticatedExtendedCard'])
  extendedCard(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }
}
