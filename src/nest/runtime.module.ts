import { Module, type DynamicModule } from '@nestjs/common';
import { HealthController } from './health.controller';
import { SparcRuntime } from './sparc-runtime';

/** The life cycle and health of a process, whatever its role. */
@Module({ controllers: [HealthController], providers: [SparcRuntime], exports: [SparcRuntime] })
export class SparcRuntimeModule {
  static register(imports: DynamicModule[]): DynamicModule {
    return { module: SparcRuntimeModule, imports };
  }
}
