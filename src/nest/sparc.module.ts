import { Module, type DynamicModule } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { loadRole } from '../config';
import { normalBasePath } from '../http';
import { SparcApiModule } from './api.module';
import { SparcCoreModule } from './core.module';
import type {
  SparcModuleAsyncOptions,
  SparcModuleOptions,
  SparcModulePlace,
} from './module-options';
import { SparcRuntimeModule } from './runtime.module';
import { SparcWorkerModule } from './worker.module';

/**
 * The agent as a Nest module. It adds no global guard, pipe or filter; call `enableShutdownHooks` to
 * drain on SIGTERM.
 *
 * @example
 * \@Module({ imports: [SparcModule.forRoot({ path: 'agent' })] })
 * class AppModule {}
 */
@Module({})
export class SparcModule {
  static forRoot(given: SparcModuleOptions & SparcModulePlace = {}): DynamicModule {
    const { path, isGlobal, ...options } = given;
    const role = options.config?.role ?? loadRole(options.settings);
    return SparcModule.forRootAsync({ role, path, isGlobal, useFactory: () => options });
  }

  static forRootAsync(options: SparcModuleAsyncOptions): DynamicModule {
    const role = options.role ?? loadRole();
    const path = normalBasePath(options.path);
    const core = SparcCoreModule.register(role, options);
    const worker = role === 'api' ? [] : [SparcWorkerModule.register(core)];
    const runtime = SparcRuntimeModule.register([core, ...worker]);
    const api = role === 'worker' ? [] : [SparcApiModule.register([core, runtime], path)];
    const routed = [runtime, ...api].map(({ module }) => ({ path, module }));
    return {
      module: SparcModule,
      global: options.isGlobal,
      imports: [runtime, ...api, ...(path ? [RouterModule.register(routed)] : [])],
      exports: [SparcRuntimeModule],
    };
  }
}
