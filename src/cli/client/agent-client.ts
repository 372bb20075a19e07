import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../../domain/json';
import { hasEnded, isSettled } from '../../domain/task';
import type { Transcript } from '../../domain/task-transcript';
import type { ServerEndpoint } from './endpoint';
import type { ClientCall, ServerAddress } from './transport';
import { callOnce, ConnectionError, RpcError, streamOnce } from './transport';
import type { SendResult, StreamEvent, TaskList, WireMessage, WireTask } from './wire';
import { stateOf } from './wire';

const TASK_HAS_ENDED = -32004;
const LARGEST_PAGE = 1000;
const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 2000;

export interface ClientOptions {
  apiKey?: string;
  /** How long a server that once answered may stay away. */
  patienceMs: number;
  onNotice: (text: string) => void;
}

/**
 * A2A 1.0 over JSON-RPC, with calls and streams that outlast a restart of the server. The client of
 * `@a2a-js/sdk` 1.3 cannot do that: its stream parser drops `id:` lines, so it has no event to resume from.
 */
export class AgentClient {
  private hasAnswered = false;
  private lostAt?: number;

  constructor(
    private readonly endpoint: ServerEndpoint,
    private readonly options: ClientOptions,
  ) {}

  /** A message for a task is safe to repeat, since the server takes it only once. */
  send(message: WireMessage, metadata?: JsonObject, isSlow = false): Promise<SendResult> {
    const params = { message, metadata, configuration: { returnImmediately: true } };
    return this.call({ method: 'SendMessage', params, isSlow }, !isSlow);
  }

  /** Stores a piece of a repository's archive, and gives the name for the option `repo`. */
  async upload(bytes: Buffer): Promise<string> {
    const params = { bytes: bytes.toString('base64') };
    return (await this.call<{ piece: string }>({ method: 'sparc/repo/upload', params })).piece;
  }

  get(id: string): Promise<WireTask> {
    return this.call({ method: 'GetTask', params: { id } });
  }

  list(params: JsonObject): Promise<TaskList> {
    return this.call({ method: 'ListTasks', params });
  }

  transcript(taskId: string, after?: number): Promise<Transcript> {
    return this.call({
      method: 'sparc/transcript',
      params: { taskId, after, limit: LARGEST_PAGE },
    });
  }

  cancel(id: string): Promise<WireTask> {
    return this.call({ method: 'CancelTask', params: { id } });
  }

  retry(params: JsonObject & { taskId: string }): Promise<WireTask> {
    return this.call({ method: 'sparc/phase/retry', params }, false);
  }

  /** The id of a task's latest event; undefined once the task has ended. */
  position(id: string): Promise<string | undefined> {
    return this.persist(async (target) => {
      for await (const event of this.subscribe(target, id)) return event.id;
      return undefined;
    });
  }

  /**
   * Reports events until the task ends or asks for input: those after `after`, or with no `after`
   * the task as it stands and what follows.
   */
  async follow(
    id: string,
    after: string | undefined,
    show: (e: StreamEvent) => void,
    signal?: AbortSignal,
  ): Promise<void> {
    let lastEventId = after;
    await this.persist(
      async (target) => {
        for await (const event of this.subscribe(target, id, lastEventId, signal)) {
          lastEventId = event.id ?? lastEventId;
          show(event.result);
          const status = (event.result.task ?? event.result.statusUpdate)?.status;
          if (status && isSettled(stateOf(status))) return;
        }
        const params = { id, historyLength: 0 };
        const task = await callOnce<WireTask>(target, { method: 'GetTask', params });
        if (hasEnded(stateOf(task.status))) return;
        throw new ConnectionError(`${target.url} closed the stream.`, true);
      },
      true,
      signal,
    );
  }

  private async *subscribe(
    target: ServerAddress,
    id: string,
    lastEventId?: string,
    signal?: AbortSignal,
  ): AsyncGenerator<{ id?: string; result: StreamEvent }> {
    try {
      const call = { method: 'SubscribeToTask', params: { id }, lastEventId, signal };
      for await (const event of streamOnce<StreamEvent>(target, call, () => this.noteAnswer())) {
        yield event;
      }
    } catch (error) {
      if (!(error instanceof RpcError && error.code === TASK_HAS_ENDED)) throw error;
    }
  }

  private call<Result>(call: ClientCall, isRepeatable = true): Promise<Result> {
    return this.persist((target) => callOnce<Result>(target, call), isRepeatable);
  }

  private async persist<Result>(
    attempt: (target: ServerAddress) => Promise<Result>,
    isRepeatable = true,
    signal?: AbortSignal,
  ): Promise<Result> {
    for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(delayMs * 2, LONGEST_DELAY_MS)) {
      const url = await this.endpoint.locate(this.lostAt && Date.now() - this.lostAt);
      try {
        const result = await attempt({ url, apiKey: this.endpoint.key ?? this.options.apiKey });
        this.noteAnswer();
        return result;
      } catch (error) {
        signal?.throwIfAborted();
        if (!(error instanceof ConnectionError) || !this.shouldRepeat(error, isRepeatable)) {
          throw error;
        }
        if (this.lostAt === undefined) this.options.onNotice(`${error.message} Trying again.`);
        this.lostAt ??= Date.now();
        await sleep(Math.max(delayMs, Math.min(error.retryAfterMs, this.options.patienceMs)));
      }
    }
  }

  private shouldRepeat(error: ConnectionError, isRepeatable: boolean): boolean {
    if (error.mayHaveArrived && !isRepeatable) return false;
    if (!this.hasAnswered && !this.endpoint.canRestart) return false;
    return Date.now() - (this.lostAt ?? Date.now()) < this.options.patienceMs;
  }

  private noteAnswer(): void {
    if (this.lostAt !== undefined) this.options.onNotice('Connected again.');
    this.hasAnswered = true;
    this.lostAt = undefined;
  }
}
