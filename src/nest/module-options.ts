import type { FactoryProvider, ModuleMetadata } from '@nestjs/common';
import type { Config, Role, Variables } from '../config';
import type { SparcParts } from '../options';

export interface SparcModuleOptions extends SparcParts {
  /** Settings by variable name. They win over the environment and `.env`. */
  settings?: Variables;
  /** A whole configuration, in place of `settings`, the environment and `.env`. */
  config?: Config;
}

export interface SparcModuleAsyncOptions {
  /** Nest needs its modules before any factory runs, so the role is given here. Default: `SPARC_ROLE`. */
  role?: Role;
  imports?: ModuleMetadata['imports'];
  inject?: FactoryProvider['inject'];
  useFactory: FactoryProvider<SparcModuleOptions>['useFactory'];
}
