import { setTimeout as sleep } from 'node:timers/promises';
import type { Services } from './services';
import { startReconciler } from './temporal';
import { startWebhookDispatcher } from './temporal/webhook-dispatcher';

/** The loops that every role runs, so that they go on while any one process lives. */
export function startHousekeeping(services: Services): { stop(): Promise<unknown> } {
  const { config, temporal, engine, store, logger } = services;
  const loops = [
    startReconciler({ temporal, engine, store, logger, intervalMs: config.reconcileMs }),
    startWebhookDispatcher({
      client: temporal.client,
      taskQueue: temporal.settings.taskQueue,
      retry: config.webhooks.retry,
      store,
      logger,
    }),
    startMemorySweep(services),
  ];
  return { stop: () => Promise.all(loops.map((loop) => loop.stop())) };
}

function startMemorySweep({ config, store, logger }: Services): { stop(): Promise<void> } {
  const stopping = new AbortController();
  const { signal } = stopping;
  const running = (async () => {
    while (!signal.aborted) {
      await store.memory.sweep().then(
        (count) => count > 0 && logger.debug('Removed expired memory', { count }),
        (error: unknown) => logger.warn('Could not remove expired memory', { error }),
      );
      await sleep(config.memorySweepMs, undefined, { signal }).catch(() => undefined);
    }
  })();
  return {
    stop() {
      stopping.abort();
      return running;
    },
  };
}
