import { Module, type DynamicModule } from '@nestjs/common';
import { loadConfig, type Role } from '../config';
import { openServices, type Services } from '../services';
import type { SparcModuleAsyncOptions, SparcModuleOptions } from './module-options';
import { hostLogger } from './nest-logging';
import { OPTIONS, SERVICES } from './tokens';

/** What every role needs: settings, the store, Temporal and the model. */
@Module({})
export class SparcCoreModule {
  static register(
    role: Role,
    { imports, inject, useFactory }: SparcModuleAsyncOptions,
  ): DynamicModule {
    const open = ({ config, settings, ...parts }: SparcModuleOptions): Promise<Services> => {
      const chosen = config ? { ...config, role } : loadConfig({ ...settings, SPARC_ROLE: role });
      return openServices(chosen, parts, parts.logger ?? hostLogger());
    };
    return {
      module: SparcCoreModule,
      imports,
      providers: [
        { provide: OPTIONS, inject, useFactory },
        { provide: SERVICES, inject: [OPTIONS], useFactory: open },
      ],
      exports: [SERVICES],
    };
  }
}
