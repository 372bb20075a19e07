export { SparcRuntime } from './sparc-runtime';
export {
  SparcModule,
  type SparcModuleAsyncOptions,
  type SparcModuleOptions,
  type SparcModulePlace,
} from './sparc.module';
export { ProtocolError } from '../a2a';
export * from '../app/sparc-tasks';
