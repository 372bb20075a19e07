import { join } from 'node:path';
import { Closers } from './closers';
import type { Config } from '../config';
import type { DataFolderClaim } from './data-folder';
import type { Answerer } from '../domain/ports/answerer';
import type { ModuleWriter } from '../domain/ports/author';
import type { Orchestrator } from '../domain/ports/orchestrator';
import type { ProgressListener } from '../domain/ports/health';
import type { Logger } from '../domain/ports/logger';
import type { Model } from '../domain/ports/model';
import type { Store } from '../domain/ports/store';
import type { WorkerObserver } from '../domain/ports/telemetry';
import type { HeadStart } from './head-start';
import { logProgress } from './logging';
import { createModel } from '../model';
import { createAuthor } from '../model/author';
import type { SparcParts } from './options';
import { openStore, openStoreOnceUp } from '../store';
import { connectTemporal, createOrchestrator, type TemporalConnection } from '../temporal';
import {
  createInstruments,
  createScraper,
  currentScope,
  observeWorker,
  watchModel,
  watchTasks,
  withScope,
  type Instruments,
} from '../telemetry';
import { HOSTS_MODEL, identityOf, onlyForItsTasks, recordingModel } from './task-model';
import { obtainTemporalServer } from './temporal-server';
import { createWebhookSender } from '../webhooks';

export const DATABASE_FILE = 'sparc.db';

/** The concrete parts that every role uses. */
export interface Services {
  config: Config;
  parts: SparcParts;
  logger: Logger;
  onProgress: ProgressListener;
  store: Store;
  temporal: TemporalConnection;
  orchestrator: Orchestrator;
  /** Nothing is loaded until it is prepared or called. */
  model: Model;
  author: ModuleWriter & Answerer;
  webhooks: ReturnType<typeof createWebhookSender>;
  instruments: Instruments;
  /** A worker must run its activities through it, or retention cannot tell what they store. */
  observer: WorkerObserver;
  /** Gives the text of `/metrics`. */
  scrape: () => Promise<string>;
  claim?: DataFolderClaim;
  closers: Closers;
}

/** Leaves nothing open if it fails. The steps that only check settings come first. */
export function openServices(
  config: Config,
  parts: SparcParts,
  output: Logger,
  headStart?: HeadStart,
): Promise<Services> {
  const logger = withScope(output);
  const closers = headStart?.closers ?? new Closers(logger);
  const onProgress = parts.onProgress ?? logProgress(logger);
  for (const name of config.unknownVariables)
    logger.warn(`${name} is not a setting, and is ignored`);
  if (config.tracing.notice) logger.warn(config.tracing.notice);

  return closers.orClose(async () => {
    const instruments = closers.add(createInstruments(config.tracing.settings, logger), (it) =>
      it.tracer?.close(),
    );
    const webhooks = closers.add(createWebhookSender(config.webhooks), (sender) => sender.close());
    const { signal } = parts;
    const server =
      headStart?.temporalServer ??
      (await obtainTemporalServer(config, { closers, logger, onProgress, signal }));
    const file = join(config.dataDir, DATABASE_FILE);
    const holder = (): string | undefined => currentScope()?.workflowId;
    const options = { ...config.database, file, logger, holder, webhookKeys: config.webhooks.keys };
    const opened = closers.add(
      await (parts.waitForDatabase ? openStoreOnceUp(options, signal) : openStore(options)),
      (it) => it.close(),
    );
    const identity = parts.model ? HOSTS_MODEL : identityOf(config.model);
    const tasks = recordingModel(opened, config.role === 'api' ? undefined : identity);
    const store = { ...opened, tasks: watchTasks(tasks, instruments) };
    // With a head start the data folder is ours by now, and Temporal may still be starting.
    const { settings, claim } = await server;
    const temporal = closers.add(connectTemporal(settings), (it) => it.close());
    const orchestrator = createOrchestrator(temporal, logger);
    const watched = watchModel(
      parts.model ??
        headStart?.model ??
        closers.add(createModel(config.model, logger), (it) => it.close()),
      instruments,
    );
    const model: Model = {
      ...onlyForItsTasks(watched, identity, store),
      // A task may be the first to need the model, and its download is shown all the same.
      prepare: (listener = onProgress) => watched.prepare(listener),
    };
    const author = createAuthor(model);
    signal?.throwIfAborted();
    return {
      config,
      parts,
      logger,
      onProgress,
      store,
      temporal,
      orchestrator,
      model,
      author,
      webhooks,
      instruments,
      observer: observeWorker(store.tasks, instruments),
      scrape: createScraper(store, instruments.metrics),
      claim,
      closers,
    };
  });
}
