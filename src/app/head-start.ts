import type { Config } from '../config';
import type { ProgressListener } from '../domain/ports/health';
import type { Logger } from '../domain/ports/logger';
import type { Model } from '../domain/ports/model';
import { Closers } from './closers';
import { obtainTemporalServer, type TemporalServer } from './temporal-server';

/** The parts that run in processes of their own, which can start while this one loads its code. */
export interface HeadStart {
  closers: Closers;
  temporalServer: Promise<TemporalServer>;
  model: Model;
}

interface HeadStartOptions {
  logger: Logger;
  onProgress: ProgressListener;
  signal: AbortSignal;
  /** Resolves once the model is sure to be used. */
  modelNeeded?: Promise<void>;
}

/**
 * Resolves once Temporal's process is under way, since loading code blocks the steps that lead there.
 * Give the result to `openServices`, or close its `closers`.
 */
export function takeHeadStart(config: Config, options: HeadStartOptions): Promise<HeadStart> {
  const { logger, onProgress, modelNeeded } = options;
  const closers = new Closers(logger);
  const closing = new AbortController();
  const signal = AbortSignal.any([options.signal, closing.signal]);

  return closers.orClose(async () => {
    let onSpawn = (): void => undefined;
    const spawned = new Promise<void>((resolve) => (onSpawn = resolve));
    const start = { closers, logger, onProgress, signal, onSpawn };
    const temporalServer = obtainTemporalServer(config, start);
    // A server that is still starting has to end before the data folder is let go.
    void closers.add(temporalServer, (starting) => {
      closing.abort();
      return starting.catch(() => undefined);
    });
    const underWay = Promise.race([spawned, temporalServer]);
    underWay.catch(() => undefined);

    const { createModel, parseModelName } = (await import('../model/index.js')).default;
    const model = closers.add(createModel(config.model, logger), (it) => it.close());
    const { name } = config.model;
    if (name === undefined || parseModelName(name).kind !== 'hosted') {
      // The worker prepares it again, and reports a failure.
      modelNeeded?.then(() => model.prepare(onProgress)).catch(() => undefined);
    } else if (modelNeeded) {
      // Nothing else waits on this process while Temporal's version is asked.
      const { loadReaders } = (await import('../model/reading/index.js')).default;
      loadReaders().catch(() => undefined);
    }
    await underWay;
    return { closers, temporalServer, model };
  });
}
