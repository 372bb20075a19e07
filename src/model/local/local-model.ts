import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ModelBusyError, PermanentError } from '../../domain/errors';
import type { PartHealth, Progress, ProgressListener } from '../../domain/ports/health';
import type { Logger } from '../../domain/ports/logger';
import type {
  Model,
  ModelCall,
  ModelProfile,
  ModelReply,
  ModelRequest,
} from '../../domain/ports/model';
import { abortable } from '../../domain/abortable';
import { isClassified, messageOf } from '../failure';
import type { LocalName } from '../model-name';
import type { ModelSettings } from '../settings';
import { InferenceProcess } from './inference-process';
import { ModelFiles } from './model-files';
import { makeScratchFolder } from './scratch-folder';

interface Loaded {
  child: InferenceProcess;
  profile: ModelProfile;
}

/** A model that llama.cpp runs on this machine, in a child process. */
export class LocalModel implements Model {
  private readonly files: ModelFiles;
  private readonly isDefault: boolean;
  private readonly closing = new AbortController();
  private readonly listeners = new Set<ProgressListener>();
  private loaded?: Loaded;
  private loading?: Promise<Loaded>;
  private activity = '';
  private lastFailure?: string;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    name: LocalName | undefined,
    private readonly settings: ModelSettings,
    private readonly logger: Logger,
  ) {
    this.files = new ModelFiles(name, settings);
    this.isDefault = name === undefined;
  }

  async prepare(onProgress?: ProgressListener): Promise<ModelProfile> {
    if (onProgress) this.listeners.add(onProgress);
    try {
      return (await this.ready()).profile;
    } finally {
      if (onProgress) this.listeners.delete(onProgress);
    }
  }

  generate(request: ModelRequest, call: ModelCall = {}): Promise<ModelReply> {
    // A listener that throws ends its own call, not the process.
    const broken = new AbortController();
    const signal = AbortSignal.any([broken.signal, ...(call.signal ? [call.signal] : [])]);
    const onText = (text: string): void => {
      try {
        call.onText?.(text);
      } catch (error) {
        broken.abort(error);
      }
    };
    const turn = this.queue.then(async () => {
      signal.throwIfAborted();
      const { child } = await this.ready();
      const started = performance.now();
      const reply = await child.generate(request, { signal, onText });
      const { reusedTokens, text, ...counts } = reply;
      const durationMs = Math.round(performance.now() - started);
      const { taskId, step } = request;
      this.logger.debug('The local model replied', {
        taskId,
        step,
        ...counts,
        reusedTokens,
        durationMs,
      });
      return { text, ...counts, durationMs };
    });
    this.queue = turn.catch(() => undefined);
    return abortable(turn, signal);
  }

  async health(): Promise<PartHealth> {
    if (this.loaded?.child.isAlive)
      return { ok: true, detail: `${this.loaded.profile.name} is loaded` };
    try {
      requireRuntime();
      const { name, path } = await this.files.locate();
      if (this.lastFailure) return { ok: false, detail: this.lastFailure };
      if (existsSync(path)) return { ok: true, detail: `${name} is on disk` };
      if (this.isDefault) {
        const when = this.loading
          ? `on its way: ${this.activity}`
          : 'fetched when a task first needs it';
        return { ok: true, detail: `${name} is ${when}` };
      }
      const cure = this.loading ? this.activity : '`sparc serve` or `sparc run` gets it';
      return { ok: false, detail: `${name} is not ready yet: ${cure}` };
    } catch (error) {
      return { ok: false, detail: messageOf(error) };
    }
  }

  /** Throws if the model cannot be had, and otherwise says whether it is on disk. */
  async check(signal: AbortSignal): Promise<boolean> {
    requireRuntime();
    await this.files.check(signal);
    return existsSync((await this.files.locate()).path);
  }

  async close(): Promise<void> {
    this.closing.abort(new ModelBusyError('The local model is shutting down.'));
    await this.loading?.catch(() => undefined);
    await this.loaded?.child.stop();
  }

  private async ready(): Promise<Loaded> {
    this.closing.signal.throwIfAborted();
    if (this.loaded?.child.isAlive) return this.loaded;
    this.loading ??= this.load()
      .catch((error: unknown) => {
        this.closing.signal.throwIfAborted();
        const failure = isClassified(error) ? error : this.diskFailure(error);
        this.lastFailure = failure.message;
        throw failure;
      })
      .finally(() => (this.loading = undefined));
    return this.loading;
  }

  private async load(): Promise<Loaded> {
    requireRuntime();
    const { signal } = this.closing;
    const { cacheDir, contextTokens, threads } = this.settings;
    this.activity = 'asking the model hub';
    const { name, path } = await this.files.obtain({ signal, onProgress: (p) => this.report(p) });
    const scratchDir = await makeScratchFolder(cacheDir);
    const options = { modelPath: path, scratchDir, contextTokens, threads };
    const child = new InferenceProcess(options, this.logger);
    try {
      const size = await abortable(child.load(), signal);
      this.loaded = {
        child,
        profile: { name, contextTokens: size, takesPrefix: true, concurrency: 1 },
      };
      this.lastFailure = undefined;
      return this.loaded;
    } catch (error) {
      await child.stop();
      throw error;
    }
  }

  private report(progress: Progress): void {
    const { label, done, total } = progress;
    this.lastFailure = undefined;
    this.activity = done && total ? `${label}, ${Math.floor((100 * done) / total)}%` : label;
    if (done === undefined && this.listeners.size === 0) this.logger.info(label);
    for (const listener of this.listeners) listener(progress);
  }

  private diskFailure(error: unknown): PermanentError {
    return new PermanentError(
      `The local model could not be prepared: ${messageOf(error)}. ` +
        `Check that ${this.settings.cacheDir} is writable and has room.`,
    );
  }
}

/** Looked for on disk, because `require` cannot resolve an ES-only package. */
function requireRuntime(): void {
  const folders = require.resolve.paths('node-llama-cpp') ?? [];
  if (folders.some((folder) => existsSync(join(folder, 'node-llama-cpp', 'package.json')))) return;
  throw new PermanentError(
    'A local model needs the optional package node-llama-cpp, which is not installed. ' +
      'Run `npm install --include=optional`, or choose a hosted model with SPARC_MODEL.',
  );
}
