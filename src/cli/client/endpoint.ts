import { UsageError } from '../failures';

/** Where the server is. The address may change while a command runs. */
export interface ServerEndpoint {
  /** Finds or starts a server. `lostForMs` is how long calls to the last address have been failing. */
  locate(lostForMs?: number): Promise<string>;
  /** Whether a first call that finds nobody is worth repeating. */
  readonly canRestart: boolean;
  /** Whether the server stops, and its tasks pause, when no command is using it. */
  readonly isEmbedded: boolean;
  /** The secret of the server last located, if it admits only this user. */
  readonly key?: string;
  release(): Promise<void>;
}

export function remoteEndpoint(address: string): ServerEndpoint {
  const url = agentUrl(address);
  return {
    locate: () => Promise.resolve(url),
    canRestart: false,
    isEmbedded: false,
    release: () => Promise.resolve(),
  };
}

/** Takes an address as people type or paste it: with no scheme, or that of the agent's card. */
export function agentUrl(address: string): string {
  const typed = address.trim();
  const url = URL.parse(typed.includes('://') ? typed : `http://${typed}`);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new UsageError('--url and SPARC_URL take an address such as http://127.0.0.1:3000.');
  }
  if (url.username || url.password) {
    throw new UsageError('The URL holds a password. Give the key with --key or SPARC_API_KEY.');
  }
  url.pathname = url.pathname.replace(/\.well-known\/agent(-card)?\.json$/, '');
  return url.href;
}
