import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { SettingsReader } from './reader';

/** What a command needs to reach a server. */
export interface ClientConfig {
  url?: string;
  apiKey?: string;
  dataDir: string;
  /** How the user runs us, for hints. */
  command: string;
  dumbTerminal: boolean;
  /** Where the command was typed, if `npm run sparc` has moved to another folder. */
  typedIn?: string;
  /** What in the working folder's `.env` was passed over, and why. */
  notices: string[];
}

export function readClient(read: SettingsReader): Omit<ClientConfig, 'notices'> {
  return {
    url: read.text('SPARC_URL'),
    apiKey: read.key('SPARC_API_KEY'),
    dataDir: readDataDir(read),
    command: ['sparc', 'start'].includes(read.text('npm_lifecycle_event') ?? '')
      ? 'npm run sparc --'
      : 'sparc',
    dumbTerminal: read.text('TERM') === 'dumb',
    typedIn: read.text('npm_lifecycle_event') === 'sparc' ? read.text('INIT_CWD') : undefined,
  };
}

export function readDataDir(read: SettingsReader): string {
  return read.path('SPARC_DATA_DIR') ?? read.resolve('.sparc');
}

export function readCacheDir(read: SettingsReader): string {
  const named = read.text('XDG_CACHE_HOME') ?? '';
  // A relative one would lie in the working folder, and XDG says to ignore it.
  const userCache = isAbsolute(named) ? named : join(homedir(), '.cache');
  return read.path('SPARC_CACHE_DIR') ?? join(userCache, 'durable-sparc');
}

/** Windows spells it `Path`. */
export function readSearchPath(read: SettingsReader): string | undefined {
  return read.text('PATH') ?? read.text('Path');
}
