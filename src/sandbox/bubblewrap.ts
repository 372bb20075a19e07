import { PermanentError } from '../domain/errors';
import { findProgram } from './python/find-python';
import type { Exit } from './supervisor';

export const ISOLATION =
  '--unshare-all --cap-drop ALL --die-with-parent --new-session --clearenv'.split(' ');

export const SYSTEM_LIBRARIES = [
  '/usr/lib',
  '/usr/lib64',
  '/lib',
  '/lib64',
  '/usr/share/zoneinfo',
  '/etc/ld.so.cache',
];

export interface Bubblewrap {
  bwrap: string;
  prlimit: string;
}

/** `sandbox` starts the sentence that names a missing program. */
export function findBubblewrap(sandbox: string, searchPath: string): Bubblewrap {
  const need = (name: string, from: string): string => {
    const path = findProgram(name, searchPath);
    if (path) return path;
    const cure = `Install it, for example with "apt-get install ${from}".`;
    throw new PermanentError(`${sandbox} needs ${name}, which was not found. ${cure}`);
  };
  return { bwrap: need('bwrap', 'bubblewrap'), prlimit: need('prlimit', 'util-linux') };
}

export function doesNotStart(program: string, trial: Exit): PermanentError {
  const said = trial.stderr.trim().split('\n').at(-1)?.slice(0, 200) || trial.limit;
  return new PermanentError(
    `${program} does not start in bubblewrap (${said}). It needs unprivileged user namespaces: ` +
      'on Ubuntu 24.04 give bwrap an AppArmor profile that allows "userns", and in a ' +
      'container use a seccomp profile that allows them.',
  );
}
