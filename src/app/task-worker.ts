import { setTimeout as sleep } from 'node:timers/promises';
import { createActivities } from '../../activities';
import { createWebhookActivities } from '../../activities/task/webhook-activities';
import { webhookPayload } from '../a2a/webhook-payload';
import { PermanentError, UnavailableError } from '../domain/errors';
import type { PartHealth } from '../domain/ports/health';
import type { ProjectRunner } from '../domain/ports/project-runner';
import type { Snapshots } from '../domain/ports/repo';
import type { Sandbox } from '../domain/ports/sandbox';
import { loadReaders } from '../model/reading';
import { createRepoAuthor } from '../model/repo/author';
import { guardSecrets, secrets } from '../secrets';
import { createSnapshots } from '../workspace';
import { createProjectRunner } from '../toolchains';
import { createTools, type OwnTools } from '../tools';
import { createSandbox } from '../sandbox';
import type { Services } from './services';
import { startWorker, type RunningWorker } from '../temporal';

const WORKER_RETRY_MS = 1000;
const MODEL_RETRY_MS = 30_000;

/** The part of a process that runs tasks: Temporal's worker, the sandbox and the loaded model. */
export class TaskWorker {
  readonly sandbox: Sandbox;
  readonly projectRunner: ProjectRunner;
  private readonly snapshots: Snapshots;
  private readonly tools: OwnTools;
  private readonly stopping = new AbortController();
  private running?: RunningWorker;
  private starting?: Promise<void>;
  private launching?: Promise<void>;
  private problem = 'The worker is starting.';

  constructor(private readonly services: Services) {
    this.sandbox = services.closers.add(
      createSandbox(services.config.sandbox, services.logger),
      (it) => it.close(),
    );
    const { config, store, logger } = services;
    const runner = createProjectRunner(config.repoTests, logger);
    this.projectRunner = runner;
    this.tools = services.closers.add(
      createTools({ runner, secrets, settings: config.repo, logger }),
      (it) => it.close(),
    );
    this.snapshots = createSnapshots(config.repo, store.blobs, logger);
    services.closers.add(this, () => this.stop());
  }

  /** While Temporal is down this resolves all the same, and the worker joins when it is back. */
  start(): Promise<void> {
    return (this.starting ??= this.firstLaunch());
  }

  private async firstLaunch(): Promise<void> {
    try {
      await (this.launching = this.launch());
    } catch (error) {
      if (!(error instanceof UnavailableError)) throw error;
      this.launching = this.relaunch(error);
    }
  }

  /** Gives the name of the model really in use. After a passing fault it goes on trying. */
  async prepareModel(): Promise<string> {
    const { model, onProgress, logger } = this.services;
    try {
      return (await model.prepare(onProgress)).name;
    } catch (error) {
      if (this.stopping.signal.aborted) throw error;
      logger.error('The model is not ready', { reason: (error as Error).message });
      if (!(error instanceof PermanentError)) {
        this.pause(MODEL_RETRY_MS)
          .then(() => this.prepareModel())
          .catch(() => undefined);
      }
      throw error;
    }
  }

  health(): PartHealth {
    if (this.stopping.signal.aborted) return { ok: false, detail: 'The worker is draining.' };
    return this.running?.health() ?? { ok: false, detail: this.problem };
  }

  /** Lets running steps finish for a while; the rest go to the next worker. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.launching?.catch(() => undefined);
    await this.running?.stop();
  }

  private async launch(): Promise<void> {
    const { config, parts, temporal, store, author, webhooks, logger } = this.services;
    const { sandbox, snapshots, projectRunner, tools } = this;
    const repoAuthor = createRepoAuthor(this.services.model, author);
    await loadReaders();
    this.running = await startWorker({
      ...config.worker,
      settings: temporal.settings,
      logger,
      observer: this.services.observer,
      workerId: tools.workerId,
      workflowsPath: parts.workflowsPath,
      activities: createActivities(
        {
          store,
          model: this.services.model,
          author,
          sandbox,
          repoAuthor,
          tools,
          logger,
          ...guardSecrets({ snapshots, projectRunner }),
        },
        parts.activities,
      ),
      webhookActivities: createWebhookActivities({
        store,
        sender: webhooks,
        payload: webhookPayload,
        onAttempt: (outcome) => this.services.instruments.metrics.webhooks.inc({ outcome }),
        logger,
      }),
      onFailure: (error) => void (this.launching = this.relaunch(error)),
    });
  }

  private async relaunch(cause: unknown): Promise<void> {
    await this.running?.stop();
    this.running = undefined;
    while (!this.running && !this.stopping.signal.aborted) {
      const problem = cause instanceof Error ? cause.message : String(cause);
      if (problem !== this.problem)
        this.services.logger.warn('The worker will try again', { problem });
      this.problem = problem;
      await this.pause(WORKER_RETRY_MS)
        .then(() => this.launch())
        .catch((error: unknown) => (cause = error));
    }
  }

  private pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.stopping.signal });
  }
}
