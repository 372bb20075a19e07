import {
  All,
  Controller,
  Delete,
  Get,
  Inject,
  Post,
  Req,
  Res,
  VERSION_NEUTRAL,
} from '@nestjs/common';
import { AgentGateway } from './agent-gateway';
import type { PlatformRequest, PlatformResponse } from './exchange';

// Each route is declared so that a host's guards and interceptors see it. The agent gives the answers.

/** Single calls, batches, notifications and streams, in every dialect. */
@Controller({ version: VERSION_NEUTRAL })
export class JsonRpcController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  @Post()
  call(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serveJsonRpc(req, res);
  }
}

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

/** The page and its files. */
@Controller({ version: VERSION_NEUTRAL })
export class PageController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  @Get(['ui', 'ui/:file'])
  file(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }
}

/** MCP's Streamable HTTP. */
@Controller({ path: 'mcp', version: VERSION_NEUTRAL })
export class McpController {
  constructor(@Inject(AgentGateway) private readonly gateway: AgentGateway) {}

  @All()
  call(@Req() req: PlatformRequest, @Res() res: PlatformResponse): Promise<void> {
    return this.gateway.serve(req, res);
  }
}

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
