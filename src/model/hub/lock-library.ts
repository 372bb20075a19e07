import { createRequire } from 'node:module';
import { constants } from 'node:os';
import type * as Lockfile from 'proper-lockfile';

const SIGNALS = Object.keys(constants.signals) as NodeJS.Signals[];

/**
 * proper-lockfile listens for signals, and kills the process if it finds no other listener. Its
 * listeners must run first: by the last, a host's `process.once` is gone, and it would never drain.
 */
export function loadLockLibrary(): typeof Lockfile {
  const hosts = new Set(SIGNALS.flatMap((name) => process.listeners(name)));
  const library = createRequire(__filename)('proper-lockfile') as typeof Lockfile;
  for (const name of SIGNALS) {
    const added = process.listeners(name).filter((listener) => !hosts.has(listener));
    for (const listener of added) process.off(name, listener).prependListener(name, listener);
  }
  return library;
}
