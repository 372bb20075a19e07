import { randomUUID } from 'node:crypto';
import { WIRE_1_0, type Agent, type ResultStream, type Wire } from '../a2a';
import type { TaskOptions } from '../a2a/sparc/task-options';
import type { ShownTask, Update } from '../a2a/wire/wire';
import type { JsonObject } from '../domain/json';
import { hasEnded, isSettled } from '../domain/task';
import { ANONYMOUS_CALLER } from '../http';

export type SparcTask = ShownTask;

/** `seq` rises within a task. Give it as `after` to go on from there. */
export type SparcUpdate = Exclude<Update, { kind: 'message' }> & { seq: number };

export interface CallOptions {
  /** Whose task it is. Default: the caller of an agent that has no authentication. */
  caller?: string;
}

export interface StartOptions extends CallOptions, Omit<TaskOptions, 'forceTask' | 'quick'> {
  contextId?: string;
  /** The same id with the same content gives the same task. */
  messageId?: string;
  /** Files by name, such as your own tests. */
  files?: Record<string, string | Uint8Array>;
  /** Sent beside the task options, for a skill's `parseOptions` or for memory. */
  metadata?: JsonObject;
}

export interface WatchOptions extends CallOptions {
  after?: number;
  /** Ends the watch, never the task. */
  signal?: AbortSignal;
}

/** Leaves results in the domain's own types. They are copies, since the store's readers share theirs. */
const AS_IS: Wire = {
  ...WIRE_1_0,
  task: (task) => structuredClone(task) as unknown as JsonObject,
  update: (update) => structuredClone(update) as unknown as JsonObject,
};

/**
 * Tasks from your own code, under the same checks and limits as over A2A. A refusal is a `ProtocolError`.
 *
 * @example
 * const { id } = await tasks.start('Write a function slugify(title)', { language: 'python' });
 * for await (const update of tasks.watch(id)) console.log(update);
 */
export class SparcTasks {
  constructor(private readonly agent: Agent) {}

  /** Resolves once the task is stored. */
  start(text: string, options: StartOptions = {}): Promise<SparcTask> {
    const { caller, contextId, messageId, files = {}, metadata, ...sparc } = options;
    const attached = Object.entries(files).map(([filename, content]) => ({
      filename,
      raw: Buffer.from(content).toString('base64'),
    }));
    const message = { contextId, messageId, parts: [{ text }, ...attached] };
    return this.send(message, { ...metadata, sparc: { ...sparc, forceTask: true } }, { caller });
  }

  /** Answers a task's question, or guides a task that is working. */
  reply(taskId: string, text: string, options: CallOptions = {}): Promise<SparcTask> {
    return this.send({ taskId, parts: [{ text }] }, {}, options);
  }

  get(id: string, options: CallOptions = {}): Promise<SparcTask> {
    return this.call('GetTask', { id }, options);
  }

  cancel(id: string, options: CallOptions = {}): Promise<SparcTask> {
    return this.call('CancelTask', { id }, options);
  }

  /** The whole task, then each update until it ends or asks for input. With `after`, just the updates. */
  async *watch(id: string, options: WatchOptions = {}): AsyncGenerator<SparcUpdate> {
    const { caller = ANONYMOUS_CALLER, signal } = options;
    let { after } = options;
    if (after === undefined) {
      const { reader } = this.agent.services;
      const task = await reader.get(caller, id);
      yield { kind: 'task', task: structuredClone(reader.show(task)), seq: task.seq };
      if (hasEnded(task.status.state)) return;
      after = task.seq;
    }
    const stream = await this.call<ResultStream>('SubscribeToTask', { id }, { ...options, after });
    try {
      for await (const { id: seq, result } of stream.results)
        yield { ...result, seq } as SparcUpdate;
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      stream.close();
    }
  }

  /** The task once it has ended or asks for input. */
  async wait(id: string, options: Omit<WatchOptions, 'after'> = {}): Promise<SparcTask> {
    for await (const update of this.watch(id, options)) {
      if (update.kind === 'task' && isSettled(update.task.status.state)) break;
    }
    return this.get(id, { caller: options.caller });
  }

  private async send(
    { messageId = randomUUID(), ...rest }: JsonObject,
    metadata: object,
    options: CallOptions,
  ): Promise<SparcTask> {
    const message = { ...rest, messageId, role: 'ROLE_USER' };
    const params = { message, metadata, configuration: { returnImmediately: true } };
    return (await this.call<{ task: SparcTask }>('SendMessage', params, options)).task;
  }

  private call<Result>(method: string, params: object, options: WatchOptions): Promise<Result> {
    const { caller = ANONYMOUS_CALLER, after, signal } = options;
    // As JSON, so that an option that is undefined is absent, as it would be on the wire.
    const plain: unknown = JSON.parse(JSON.stringify(params));
    const origin = { caller, signal, lastEventId: after?.toString() };
    return this.agent.call(method, plain, origin, AS_IS) as Promise<Result>;
  }
}
