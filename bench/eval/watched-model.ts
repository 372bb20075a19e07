import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Model, ModelCall, ModelReply, ModelRequest } from '../../src/domain/ports/model';
import { sha256, writeWhole } from './run-folder';

const drawKey = ({
  system,
  prompt,
  prefix,
  stop,
  maxTokens,
  temperature,
  seed,
}: ModelRequest): string =>
  JSON.stringify([system, prompt, prefix, stop, maxTokens, temperature, seed]);

/** The one model that every arm shares, with an optional cache of its replies. */
export class WatchedModel implements Model {
  readonly prepare: Model['prepare'];
  readonly health: Model['health'];
  readonly close: Model['close'];
  /** The tasks that got a reply from the cache. */
  readonly cachedTasks = new Set<string>();
  /** The error of each task whose latest call failed. */
  readonly failures = new Map<string, unknown>();
  private readonly seeded = new Map<string, { taskId: string; reply: ModelReply }>();
  private readonly repeats = new Map<string, number>();

  constructor(
    private readonly model: Model,
    private readonly cacheDir?: string,
  ) {
    this.prepare = model.prepare.bind(model);
    this.health = model.health.bind(model);
    this.close = model.close.bind(model);
    if (cacheDir) mkdirSync(cacheDir, { recursive: true });
  }

  async generate(request: ModelRequest, call: ModelCall = {}): Promise<ModelReply> {
    try {
      const reply = await (this.cacheDir
        ? this.throughCache(this.cacheDir, request, call)
        : this.model.generate(request, call));
      this.failures.delete(request.taskId);
      if (request.seed !== undefined)
        this.seeded.set(drawKey(request), { taskId: request.taskId, reply });
      return reply;
    } catch (error) {
      if (!call.signal?.aborted) this.failures.set(request.taskId, error);
      throw error;
    }
  }

  /** The reply that this very request has had before, if a seed makes it repeatable. */
  recall(request: ModelRequest): ModelReply | undefined {
    const earlier = this.seeded.get(drawKey(request));
    if (earlier && this.cachedTasks.has(earlier.taskId)) this.cachedTasks.add(request.taskId);
    return earlier?.reply;
  }

  private async throughCache(
    dir: string,
    request: ModelRequest,
    call: ModelCall,
  ): Promise<ModelReply> {
    const { taskId, ...asked } = request;
    const key = sha256(JSON.stringify([(await this.prepare()).name, asked]));
    // A hosted model takes no seed, so a task's second draw can be the very same request.
    const repeat = this.repeats.get(taskId + key) ?? 0;
    this.repeats.set(taskId + key, repeat + 1);
    const file = join(dir, `${key}-${repeat}.json`);
    if (existsSync(file)) {
      const reply = JSON.parse(readFileSync(file, 'utf8')) as ModelReply;
      this.cachedTasks.add(taskId);
      call.onText?.(reply.text);
      return reply;
    }
    const reply = await this.model.generate(request, call);
    writeWhole(file, JSON.stringify(reply));
    return reply;
  }
}
