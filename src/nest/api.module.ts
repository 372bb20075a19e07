import { Module, type DynamicModule } from '@nestjs/common';
import { AgentGateway } from './agent-gateway';
import { CardController } from './card.controller';
import { JsonRpcController } from './json-rpc.controller';
import { RestController } from './rest.controller';

/** Serves A2A. */
@Module({
  controllers: [JsonRpcController, RestController, CardController],
  providers: [AgentGateway],
})
export class SparcApiModule {
  static register(imports: DynamicModule[]): DynamicModule {
    return { module: SparcApiModule, imports };
  }
}
