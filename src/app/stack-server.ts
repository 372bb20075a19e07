import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { takeHeadStart } from './head-start';
import { localUrl } from './listening';
import { createLogger } from './logging';
import type { ProcessRuntime } from './process-runtime';
import type { Services } from './services';
import type { TaskWorker } from './task-worker';
import type { Config } from '../config';
import type { ProgressListener } from '../domain/ports/health';
import type { UserBuilder } from '../http';

export interface StackServer {
  url: string;
  runtime: ProcessRuntime;
  close(): Promise<void>;
}

interface StackParts {
  signal: AbortSignal;
  onProgress: ProgressListener;
  /** Resolves once the model is sure to be used. */
  modelNeeded?: Promise<void>;
  loadUserBuilder(): Promise<UserBuilder | undefined>;
}

/**
 * The server of `sparc serve`, for a user who waits at the prompt. Loading code is most of a start, so
 * Nest is left out, and each part loads while the one before it starts in a process or thread of its own.
 */
export async function startStackServer(config: Config, parts: StackParts): Promise<StackServer> {
  const { signal, onProgress } = parts;
  // A worker resumes tasks at once, so a refusal must come first. The check loads much code.
  if (config.agent.defaultAgentType !== undefined || config.agentsFile !== undefined) {
    (await import('./agent.js')).default.agentSettingsOf(config);
  }
  const logger = createLogger(config);
  const headStart = await takeHeadStart(config, { ...parts, logger });
  const { closers } = headStart;

  return closers.orClose(async () => {
    const { openServices } = (await import('./services.js')).default;
    const forWork = config.role === 'api' ? undefined : await loadWorker();
    const services = await openServices(config, { signal, onProgress }, logger, headStart);
    const worker = forWork && new forWork.TaskWorker(services);
    if (worker) await untilItsThreadStarts(worker);

    const { ProcessRuntime } = (await import('./process-runtime.js')).default;
    const runtime = new ProcessRuntime(services, worker);
    const server = await serve(services, runtime, await parts.loadUserBuilder());
    await runtime.start();
    signal.throwIfAborted();
    // A module task asks this before its first model call. The answer is kept.
    void parts.modelNeeded?.then(() => worker?.sandbox.healthFor('typescript'));
    const url = localUrl({ ...config, port: (server.address() as AddressInfo).port });
    runtime.announce(url);
    return {
      url,
      runtime,
      async close() {
        await worker?.stop();
        await closers.close();
      },
    };
  });
}

async function loadWorker(): Promise<{ TaskWorker: typeof TaskWorker }> {
  // The worker would load Temporal's SDK by itself, but only once Temporal is up.
  await import('../temporal/worker.js');
  return (await import('./task-worker.js')).default;
}

async function untilItsThreadStarts(worker: TaskWorker): Promise<void> {
  await Promise.race([new Promise((resolve) => process.once('worker', resolve)), worker.start()]);
}

async function serve(
  services: Services,
  runtime: ProcessRuntime,
  userBuilder?: UserBuilder,
): Promise<Server> {
  const { assembleAgent, httpOptionsOf } = (await import('./agent.js')).default;
  const { createHttpHandler } = (await import('../http/index.js')).default;
  const { handleNodeRequest } = (await import('../http/node-bridge.js')).default;
  const agent = assembleAgent(services, runtime.health);
  const handler = createHttpHandler(agent, { ...httpOptionsOf(services), userBuilder });
  const server = createServer((request, response) => {
    handleNodeRequest(handler, request, response).catch((error: unknown) => {
      services.logger.error('A request failed', { error });
      response.destroy();
    });
  });
  // As a rule no client is left by now. One that is resumes its stream on the next stack.
  services.closers.add(server, () => {
    agent.close();
    server.close().closeAllConnections();
  });
  await once(server.listen(services.config.port, services.config.host), 'listening');
  return server;
}
