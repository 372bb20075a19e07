import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendParams, sseOf } from '../support/protocol-server';
import { pick } from './chance';
import { BATCH_ITEMS, type Kind, requestOf } from './jobs';

const UNAVAILABLE = -32050;
const RETRY_MS = 300;

export interface StreamEvent {
  id: number;
  result: any;
}

export const isTerminal = (state = '') => /COMPLETED|FAILED|CANCELED|REJECTED/.test(state);

/** Sends one task and follows it to its end, on any replica, doing only what the docs ask of clients. */
export class Customer {
  /** The first answer, which acknowledges the task. */
  first?: { id: number; task: any };
  /** Every event after that, as it came. */
  readonly heard: StreamEvent[] = [];
  /** Errors that do not say to retry. */
  private readonly surprises: string[] = [];
  /** The replica that streams to it now. */
  streamingFrom?: string;
  resumptions = 0;
  retries = 0;
  /** How often it sent the task before it had an answer. */
  sends = 0;
  private tries = 0;
  private steering?: Promise<void>;

  constructor(
    readonly job: number,
    readonly kind: Kind,
    private readonly replicas: string[],
    private readonly signal: AbortSignal,
  ) {}

  get id(): string {
    return this.first?.task.id;
  }

  private get latest() {
    const update = this.heard.findLast(({ result }) => result.statusUpdate)?.result.statusUpdate;
    return update ?? this.first?.task;
  }

  /** Throws if the task does not end, or on an error that does not say to retry. */
  async run(webhookUrl: string) {
    const send = this.kind === 'batch' ? this.batchSender() : this.taskSender(webhookUrl);
    await this.persist(async () => {
      const last = this.heard.at(-1) ?? this.first;
      if (!last) await (this.sends++, send());
      else await this.listen('SubscribeToTask', { id: this.id }, { 'last-event-id': `${last.id}` });
      return isTerminal(this.latest?.status.state);
    });
    await this.steering;
    if (this.surprises.length === 0 && isTerminal(this.latest?.status.state)) return;
    const why = this.surprises.join() || `stuck at ${JSON.stringify(this.latest?.status)}`;
    throw new Error(`Job ${this.job} (${this.kind}, ${this.id}): ${why}`);
  }

  private taskSender(webhookUrl: string) {
    const configuration = { taskPushNotificationConfig: { url: `${webhookUrl}/${this.job}` } };
    const request = { ...requestOf(this.job, this.kind), configuration };
    return () => this.listen('SendStreamingMessage', request);
  }

  private batchSender() {
    const request = {
      operation: 'concurrent_processing',
      tasks: Array.from({ length: BATCH_ITEMS }, () => requestOf(this.job, this.kind)),
      configuration: { blocking: false },
    };
    return async () => {
      const response = await this.post('batchtools/execute', request, { 'a2a-version': '1.0' });
      const task = this.resultOf(await response.json());
      if (task) this.first = { id: 0, task: { ...task, status: {} } };
    };
  }

  private async listen(method: string, params: object, headers = {}) {
    const response = await this.post(method, params, headers);
    if (!response.headers.get('content-type')?.includes('event-stream')) {
      return void this.resultOf(await response.json());
    }
    try {
      for await (const { id, data } of sseOf(response)) {
        const result = data && this.resultOf(data);
        if (!result) continue;
        if (this.first) this.heard.push({ id, result });
        else this.first = { id, task: result.task };
        this.streamingFrom = new URL(response.url).origin;
        this.steer();
      }
    } catch (error) {
      if (this.first) this.resumptions++;
      throw error;
    } finally {
      this.streamingFrom = undefined;
    }
  }

  private steer() {
    const { status, metadata } = this.latest;
    if (this.kind === 'canceled' && metadata?.sparc?.phase === 'pseudocode') {
      this.steering ??= this.call('CancelTask', { id: this.id });
    } else if (status.state === 'TASK_STATE_INPUT_REQUIRED') {
      const { message } = sendParams('approve', {}, { taskId: this.id, messageId: randomUUID() });
      const configuration = { returnImmediately: true };
      this.steering ??= this.call('SendMessage', { message, configuration });
    }
  }

  private call(method: string, params: object) {
    return this.persist(async () => this.resultOf(await (await this.post(method, params)).json()));
  }

  private post(method: string, params: object, headers = {}) {
    return fetch(pick(this.replicas, 'replica', this.job, this.tries++), {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
      signal: AbortSignal.any([this.signal]),
    });
  }

  private resultOf({ result, error }: any) {
    if (error?.code === UNAVAILABLE) this.retries++;
    else if (error) this.surprises.push(error.message);
    return result;
  }

  private async persist(attempt: () => Promise<unknown>) {
    while (!this.signal.aborted && this.surprises.length === 0) {
      try {
        if (await attempt()) return;
      } catch (error) {
        const isNetwork = /^(fetch failed|terminated)$/.test((error as Error).message);
        if (!isNetwork && !this.signal.aborted) this.surprises.push(String(error));
      }
      await sleep(RETRY_MS);
    }
  }
}
