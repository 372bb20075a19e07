import { Module, type DynamicModule } from '@nestjs/common';
import { loadRole } from '../config';
import { SparcApiModule } from './api.module';
import { SparcCoreModule } from './core.module';
import type { SparcModuleAsyncOptions, SparcModuleOptions } from './module-options';
import { SparcRuntimeModule } from './runtime.module';
import { SparcWorkerModule } from './worker.module';

/**
 * The agent as a Nest module. It registers nothing global; call `enableShutdownHooks` to drain on SIGTERM.
 *
 * @example
 * \@Module({ imports: [SparcModule.forRoot({ settings: { SPARC_MODEL: 'ollama:qwen2.5-coder' } })] })
 * class AppModule {}
 */
@Module({})
export class SparcModule {
  static forRoot(options: SparcModuleOptions = {}): DynamicModule {
    const role = options.config?.role ?? loadRole(options.settings);
    return SparcModule.forRootAsync({ role, useFactory: () => options });
  }

  static forRootAsync(options: SparcModuleAsyncOptions): DynamicModule {
    const role = options.role ?? loadRole();
    const core = SparcCoreModule.register(role, options);
    const worker = role === 'api' ? [] : [SparcWorkerModule.register(core)];
    const runtime = SparcRuntimeModule.register([core, ...worker]);
    const api = role === 'worker' ? [] : [SparcApiModule.register([core, runtime])];
    return { module: SparcModule, imports: [runtime, ...api], exports: [SparcRuntimeModule] };
  }
}
