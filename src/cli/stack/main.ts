import { loadClientConfig, loadCommandConfig } from '../../config';
import { DataFolderBusyError, findOwner } from '../../app/data-folder';
import { useCompileCache } from '../../app/compile-cache';
import type { UserBuilder } from '../../http';
import { messageOf } from '../failures';
import { PageTickets } from './page-tickets';
import type { StackServer } from '../../app/stack-server';
import { StackDoor } from './stack-door';
import { announce, withdraw, type StackMode } from './stack-protocol';

// The embedded stack: a server in the background that lives while a command or a page uses it.

/** Nobody is left to notice a shutdown that hangs. */
const LONGEST_SHUTDOWN_MS = 12_000;
/** An open page calls at least once a minute, even in a hidden tab. */
const PAGE_HOLD_MS = 75_000;

/** Admits the commands by the stack's key, and a page by the ticket in a command's link. */
async function ownUserOnly(door: StackDoor): Promise<UserBuilder> {
  const { ANONYMOUS_CALLER, createUserBuilder } = (await import('../../http/index.js')).default;
  const { NoopLogger } = (await import('../../hosts/loggers.js')).default;
  // The caller keeps the name under which a server with no keys stores its tasks.
  const apiKeys = [{ caller: ANONYMOUS_CALLER, key: door.key }];
  const byKey = createUserBuilder({ apiKeys }, new NoopLogger());
  const tickets = new PageTickets(door.key);
  return (request) => {
    if (!tickets.admits(request.headers.get('authorization'))) return byKey?.(request);
    door.holdFor(PAGE_HOLD_MS);
    return ANONYMOUS_CALLER;
  };
}

async function start(mode: StackMode, door: StackDoor, signal: AbortSignal): Promise<StackServer> {
  const config = loadCommandConfig({
    PORT: '0',
    SPARC_HOST: '127.0.0.1',
    SPARC_PUBLIC_URL: '',
    SPARC_ROLE: mode === 'work' ? 'all' : 'api',
    // The user is waiting for their prompt, and a step cut short is run again.
    SPARC_DRAIN_SECONDS: '0',
  });
  config.temporal.embedded.isPrivate = true;
  config.secrets.push(door.key);
  const hasCallers = Boolean(config.http.apiKeys?.length || config.http.oidc);
  const modelNeeded = config.model.name === undefined ? door.modelNeeded : Promise.resolve();
  useCompileCache(config.cacheDir);
  const { startStackServer } = (await import('../../app/stack-server.js')).default;
  signal.throwIfAborted();
  const server = await startStackServer(config, {
    signal,
    modelNeeded: mode === 'work' ? modelNeeded : undefined,
    loadUserBuilder: () => (hasCallers ? Promise.resolve(undefined) : ownUserOnly(door)),
    onProgress: (progress) => door.tell({ type: 'progress', progress }),
  });
  const { url, runtime } = server;
  const whyOpen = findOwner(config.dataDir)?.temporal?.whyOpen;
  door.tell({
    type: 'listening',
    url,
    temporalUiUrl: runtime.temporalUiUrl,
    settings: config.chosen,
    hasCallers,
    whyOpen,
  });
  modelNeeded
    .then(() => runtime.modelReady)
    .then(
      (model) => door.tell({ type: 'model-ready', model }),
      (error: unknown) => {
        door.stopAdmitting();
        door.tell({ type: 'model-failed', message: messageOf(error) });
      },
    );
  return server;
}

async function main(mode: StackMode): Promise<void> {
  const { dataDir } = loadClientConfig();
  const stopping = new AbortController();
  const stopped = new Promise((resolve) => stopping.signal.addEventListener('abort', resolve));
  const stop = (): void => {
    door.stopAdmitting();
    stopping.abort();
    setTimeout(() => process.exit(1), LONGEST_SHUTDOWN_MS);
  };
  const door = new StackDoor(mode, stop);
  process.on('SIGTERM', stop).on('SIGINT', stop);

  const releaseStarter = door.hold();
  const address = await door.open();
  announce(dataDir, address);
  process.on('exit', () => withdraw(dataDir, address));
  if (!process.connected) return;
  process.once('disconnect', releaseStarter);
  process.send?.(address, undefined, {}, () => undefined);

  const server = await start(mode, door, stopping.signal).catch((error: unknown) => {
    if (stopping.signal.aborted) return;
    const isBusy = error instanceof DataFolderBusyError;
    door.tell(isBusy ? { type: 'busy' } : { type: 'failed', message: messageOf(error) });
  });
  // After a failure too, the commands get to hear the news and leave first.
  await stopped;
  await server?.close();
}

main(process.argv[2] === 'read' ? 'read' : 'work').then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
