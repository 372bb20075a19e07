import { Controller, Get, Header, Inject, Res, VERSION_NEUTRAL } from '@nestjs/common';
import { SparcRuntime } from './sparc-runtime';

@Controller({ path: 'health', version: VERSION_NEUTRAL })
export class HealthController {
  constructor(@Inject(SparcRuntime) private readonly runtime: SparcRuntime) {}

  /** 200 only when a task could run now. */
  @Get()
  @Header('cache-control', 'no-store')
  async ready(@Res({ passthrough: true }) res: { status(code: number): unknown }): Promise<object> {
    const { ok, parts } = await this.runtime.health();
    res.status(ok ? 200 : 503);
    return { status: ok ? 'ok' : 'unavailable', parts };
  }

  @Get('live')
  @Header('cache-control', 'no-store')
  live(): object {
    return { status: 'ok' };
  }
}
