import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendParams, sseOf } from '../support/protocol-server';
import { pick } from './chance';
import { type Kind, KINDS, kindOf, requestOf } from './jobs';

const UNAVAILABLE = -32050;
const RETRY_MS = 300;

export const isTerminal = (state = '') => /COMPLETED|FAILED|CANCELED|REJECTED/.test(state);

/** Sends one task and follows it to its end, on any replica, doing only what the docs ask of clients. */
export class Customer {
  readonly kind: Kind;
  /** The first answer, which acknowledges the task. */
  first?: { id: number; task: any };
  /** Every event after that, as it came. */
  readonly heard: { id: number; result: any }[] = [];
  /** Errors that do not say to retry. */
  readonly surprises: string[] = [];
  /** The replica that streams to it now. */
  streamingFrom?: string;
  resumptions = 0;
  retries = 0;
  private tries = 0;
  private steering?: Promise<void>;

  constructor(
    readonly job: number,
    private readonly replicas: string[],
    private readonly signal: AbortSignal,
  ) {
    this.kind = kindOf(job);
  }

  get id(): string {
    return this.first?.task.id;
  }

  private get latest() {
    const update = this.heard.findLast(({ result }) => result.statusUpdate)?.result.statusUpdate;
    return update ?? this.first?.task;
  }

  async run(webhookUrl: string) {
    const request = {
      ...sendParams(requestOf(this.job), KINDS[this.kind].options),
      configuration: { taskPushNotificationConfig: { url: `${webhookUrl}/${this.job}` } },
    };
    await this.persist(async () => {
      const last = this.heard.at(-1) ?? this.first;
      if (!last) await this.listen('SendStreamingMessage', request);
      else await this.listen('SubscribeToTask', { id: this.id }, { 'last-event-id': `${last.id}` });
      return isTerminal(this.latest?.status.state);
    });
    await this.steering;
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
    else if (error) this.surprises.push(`job ${this.job}: ${error.message}`);
    return result;
  }

  private async persist(attempt: () => Promise<unknown>) {
    while (!this.signal.aborted && this.surprises.length === 0) {
      try {
        if (await attempt()) return;
      } catch (error) {
        const isNetwork = /^(fetch failed|terminated)$/.test((error as Error).message);
        if (!isNetwork && !this.signal.aborted) this.surprises.push(`job ${this.job}: ${error}`);
      }
      await sleep(RETRY_MS);
    }
  }
}
