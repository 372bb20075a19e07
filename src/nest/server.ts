import type { AddressInfo } from 'node:net';
import type { Config } from '../config';
import { agentSettingsOf } from '../app/agent';
import { DataFolderBusyError, findOwner } from '../app/data-folder';
import { checkPort, explainListenError, localUrl } from '../app/listening';
import { createLogger } from '../app/logging';
import { closeApplication, createApplication } from './application';
import { SparcRuntime } from './sparc-runtime';
import type { SparcParts } from '../app/options';

export { DataFolderBusyError };

export interface RunningServer {
  /** Where this machine reaches the server. */
  url: string;
  temporalUiUrl?: string;
  /**
   * Gives the name of the model in use once it is downloaded and loaded. The API role loads none.
   * With no model chosen, nothing is downloaded until this is read or a task needs it.
   */
  readonly modelReady: Promise<string>;
  /** Drains the worker, ends open streams and stops the embedded Temporal server. */
  close(): Promise<void>;
}

/**
 * Resolves once the server listens, while the model may still be loading. It handles no signals.
 * Throws `DataFolderBusyError` if another process runs the embedded stack of the data folder.
 *
 * @example
 * const server = await startServer(loadConfig({ PORT: 0 }));
 * console.log(server.url, await server.modelReady);
 */
export async function startServer(config: Config, parts: SparcParts = {}): Promise<RunningServer> {
  // Bad settings and a taken port are found before the slow steps.
  agentSettingsOf(config);
  await checkPort(config).catch((error: unknown) => {
    const owner = findOwner(config.dataDir);
    throw owner?.url === localUrl(config) ? new DataFolderBusyError(config.dataDir, owner) : error;
  });
  const logger = parts.logger ?? createLogger(config);
  const app = await createApplication(config, { ...parts, logger });
  const runtime = app.get(SparcRuntime);
  try {
    await app.listen(config.port, config.host);
    parts.signal?.throwIfAborted();
  } catch (error) {
    // Nest runs no shutdown hook of an application whose start has failed.
    await closeApplication(app).catch(() => undefined);
    await runtime.onApplicationShutdown();
    throw explainListenError(error, config);
  }
  const url = localUrl({ ...config, port: (app.getHttpServer().address() as AddressInfo).port });
  runtime.announce(url);
  let closing: Promise<void> | undefined;
  return {
    url,
    temporalUiUrl: runtime.temporalUiUrl,
    get modelReady() {
      return runtime.modelReady;
    },
    close: () => (closing ??= closeApplication(app)),
  };
}
