import { createRequire } from 'node:module';

const load = createRequire(__filename);

/** A module of the product as it was built, since that is what users run. */
export function built<Module>(path: string): Module {
  return load(`#dist/src/${path}.js`) as Module;
}
