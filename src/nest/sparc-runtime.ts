import { Inject, Injectable, Optional } from '@nestjs/common';
import type {
  OnApplicationBootstrap,
  OnApplicationShutdown,
  OnModuleDestroy,
} from '@nestjs/common';
import { createHealthCheck, type Health } from '../health';
import { startHousekeeping } from '../housekeeping';
import type { Services } from '../services';
import { TaskWorker } from '../task-worker';
import { SERVICES } from './tokens';

/**
 * Starts and stops the process's work. Nest's hooks give the order of a stop: the worker drains while
 * streams still flow, then streams end, then the HTTP server closes, and last the store and Temporal.
 */
@Injectable()
export class SparcRuntime
  implements OnApplicationBootstrap, OnModuleDestroy, OnApplicationShutdown
{
  readonly health: () => Promise<Health>;
  /** Gives the name of the model in use once it is loaded. The API role loads none. */
  modelReady: Promise<string>;

  constructor(
    @Inject(SERVICES) private readonly services: Services,
    @Optional() @Inject(TaskWorker) private readonly worker?: TaskWorker,
  ) {
    this.health = createHealthCheck(services, worker);
    this.modelReady = Promise.resolve(services.config.model.name ?? 'the default local model');
  }

  get temporalUiUrl(): string | undefined {
    return this.services.temporal.settings.uiUrl;
  }

  /** Lets `sparc` commands that use this data folder find the server at `url`. */
  announce(url: string): void {
    if (this.services.config.role !== 'worker') this.services.claim?.announce({ url });
  }

  async onApplicationBootstrap(): Promise<void> {
    const { services, worker } = this;
    if (worker) {
      this.modelReady = worker.prepareModel();
      // The failure is logged and shown by /health, so nobody has to await it.
      this.modelReady.catch(() => undefined);
      await services.closers.orClose(() => worker.start());
    }
    services.closers.add(startHousekeeping(services), (loops) => loops.stop());
  }

  async onModuleDestroy(): Promise<void> {
    await this.worker?.stop();
  }

  onApplicationShutdown(): Promise<void> {
    return this.services.closers.close();
  }
}
