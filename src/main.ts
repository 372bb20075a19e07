import { loadHostConfig } from './config';
import { createLogger } from './app/logging';
import { startServer } from './nest/server';
import { onStopSignal } from './app/stop-signal';

// Replaced once the settings say which secrets to strike out.
let logger = createLogger({ logLevel: 'error', secrets: [] });

/** The server with nothing but JSON logs, for a container or a service. `sparc serve` is for people. */
async function main(signal: AbortSignal): Promise<void> {
  const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
  const config = loadHostConfig();
  logger = createLogger(config);
  const server = await startServer(config, { logger, signal, waitForDatabase: true });
  const { url, temporalUiUrl } = server;
  logger.info('Listening', { url, temporalUiUrl, role: config.role });
  if (config.model.name !== undefined) {
    server.modelReady.then(
      (model) => logger.info('Using the model', { model }),
      () => undefined,
    );
  }
  await stopped;
  logger.info('Stopping');
  await server.close();
}

// The first signal drains; a later one exits at once, which loses nothing either.
const stop = new AbortController();
const { signal } = stop;
onStopSignal(() => stop.abort(), 1);
main(signal).then(
  () => process.exit(0),
  (error: unknown) => {
    if (signal.aborted && (error as Error).name === 'AbortError') process.exit(0);
    logger.error((error as Error).message);
    process.exit(1);
  },
);
