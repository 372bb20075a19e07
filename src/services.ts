import { join } from 'node:path';
import type { AgentSettingsInput } from './a2a';
import { agentSettingsOf } from './agent-settings';
import { Closers } from './closers';
import type { Config } from './config';
import type { DataFolderClaim } from './data-folder';
import type { Answerer } from './domain/ports/answerer';
import type { Author } from './domain/ports/author';
import type { TaskEngine } from './domain/ports/engine';
import type { ProgressListener } from './domain/ports/health';
import type { Logger } from './domain/ports/logger';
import type { Model } from './domain/ports/model';
import type { Store } from './domain/ports/store';
import { logProgress } from './logging';
import { createModel } from './model';
import { createAuthor } from './model/author';
import type { SparcParts } from './options';
import { openStore } from './store';
import { connectTemporal, createTaskEngine, type TemporalConnection } from './temporal';
import { obtainTemporalServer } from './temporal-server';
import { createWebhookSender } from './webhooks';

export const DATABASE_FILE = 'sparc.db';

/** The concrete parts that every role uses. */
export interface Services {
  config: Config;
  parts: SparcParts;
  agentSettings: AgentSettingsInput;
  logger: Logger;
  onProgress: ProgressListener;
  store: Store;
  temporal: TemporalConnection;
  engine: TaskEngine;
  /** Nothing is loaded until it is prepared or called. */
  model: Model;
  author: Author & Answerer;
  webhooks: ReturnType<typeof createWebhookSender>;
  claim?: DataFolderClaim;
  closers: Closers;
}

/** Leaves nothing open if it fails. The steps that only check settings come first. */
export function openServices(config: Config, parts: SparcParts, logger: Logger): Promise<Services> {
  const closers = new Closers(logger);
  const onProgress = parts.onProgress ?? logProgress(logger);
  for (const name of config.unknownVariables)
    logger.warn(`${name} is not a setting, and is ignored`);

  return closers.orClose(async () => {
    const agentSettings = { ...agentSettingsOf(config), defaultSkill: parts.defaultSkill };
    const webhooks = closers.add(createWebhookSender(config.webhooks), (sender) => sender.close());
    const { signal } = parts;
    const { settings, claim } = await obtainTemporalServer(config, {
      closers,
      logger,
      onProgress,
      signal,
    });
    const file = join(config.dataDir, DATABASE_FILE);
    const store = closers.add(await openStore({ ...config.database, file, logger }), (it) =>
      it.close(),
    );
    const temporal = closers.add(connectTemporal(settings), (it) => it.close());
    const engine = createTaskEngine(temporal, logger);
    const model = parts.model ?? closers.add(createModel(config.model, logger), (it) => it.close());
    const author = createAuthor(model);
    signal?.throwIfAborted();
    return {
      config,
      parts,
      agentSettings,
      logger,
      onProgress,
      store,
      temporal,
      engine,
      model,
      author,
      webhooks,
      claim,
      closers,
    };
  });
}
