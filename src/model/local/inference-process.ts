import { type ChildProcess, fork } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { ModelBusyError, PermanentError } from '../../domain/errors';
import type { Logger } from '../../domain/ports/logger';
import type { ModelCall, ModelRequest } from '../../domain/ports/model';
import type { FromChild, LoadOptions, LocalReply, ToChild } from './messages';

interface Exchange {
  receive(message: FromChild): void;
  fail(error: Error): void;
}

/** The child process that holds the model. It serves one call at a time. */
export class InferenceProcess {
  private readonly child: ChildProcess;
  private readonly ended: Promise<void>;
  private exchange?: Exchange;
  private death?: ModelBusyError;

  constructor(
    private readonly options: LoadOptions,
    logger: Logger,
  ) {
    this.child = fork(require.resolve('#dist/src/model/local/inference-child.js'), {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.child.stderr?.on('data', (output: Buffer) =>
      logger.debug('llama.cpp wrote', { output: output.toString() }),
    );
    this.child.on('message', (message: FromChild) => this.exchange?.receive(message));
    this.ended = new Promise<string>((resolve) => {
      this.child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`));
      this.child.on('error', (error) => resolve(error.message));
    }).then((cause) => this.bury(cause));
    logger.debug('Started the model process', { childPid: this.child.pid });
  }

  get isAlive(): boolean {
    return this.death === undefined;
  }

  /** Returns the size of the context. */
  load(): Promise<number> {
    return this.ask({ type: 'load', options: this.options }, (message) =>
      message.type === 'loaded' ? message.contextTokens : undefined,
    );
  }

  /** Settles only once the child is free again, also after an abort. */
  async generate(request: ModelRequest, { signal, onText }: ModelCall): Promise<LocalReply> {
    signal?.throwIfAborted();
    const abort = (): void => this.send({ type: 'abort' });
    signal?.addEventListener('abort', abort);
    try {
      return await this.ask({ type: 'generate', request }, (message) => {
        if (message.type === 'text' && !signal?.aborted) onText?.(message.text);
        return message.type === 'reply' ? message.reply : undefined;
      });
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  stop(): Promise<void> {
    this.child.kill('SIGKILL');
    return this.ended;
  }

  private ask<T>(order: ToChild, read: (message: FromChild) => T | undefined): Promise<T> {
    if (this.death) return Promise.reject(this.death);
    return new Promise<T>((resolve, fail) => {
      const receive = (message: FromChild): void => {
        if (message.type === 'failed') {
          return fail(
            message.permanent
              ? new PermanentError(message.message)
              : new ModelBusyError(`The local model failed: ${message.message}`),
          );
        }
        const result = read(message);
        if (result !== undefined) resolve(result);
      };
      this.exchange = { receive, fail };
      this.send(order);
    });
  }

  /** A send fails only when the child has died, which its exit reports. */
  private send(order: ToChild): void {
    this.child.send(order, () => undefined);
  }

  private async bury(cause: string): Promise<void> {
    this.death = new ModelBusyError(
      `The local model's process ended (${cause}); the next call restarts it. ` +
        'If this goes on, free some memory or lower SPARC_MODEL_CONTEXT.',
    );
    this.exchange?.fail(this.death);
    await rm(this.options.scratchDir, { recursive: true, force: true }).catch(() => undefined);
  }
}
