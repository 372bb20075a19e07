export type { SparcModuleAsyncOptions, SparcModuleOptions } from './module-options';
export { SparcRuntime } from './sparc-runtime';
export { SparcModule } from './sparc.module';
