import { randomUUID } from 'node:crypto';
import { Agent, type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';

export interface WireTask {
  id: string;
  status: { state: string; message?: unknown };
  artifacts?: { name: string; parts: { text?: string }[] }[];
  metadata?: { sparc?: { verdict?: string } };
}

export interface WireUpdate {
  task?: WireTask;
  statusUpdate?: { status: { state: string } };
  artifactUpdate?: { artifact: { parts: { text?: string }[] } };
}

export const HEADERS = { 'content-type': 'application/json', 'a2a-version': '1.0' };
export const COMPLETED = 'TASK_STATE_COMPLETED';
const PATIENCE_MS = 120_000;

export const bodyOf = (method: string, params: object): string =>
  JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });

export function messageFor(text: string, sparc: object = {}): object {
  return {
    message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] },
    metadata: { sparc },
  };
}

function resultOf<Result>(response: unknown): Result {
  const { result, error } = response as { result: Result; error?: { message: string } };
  if (error) throw new Error(error.message);
  return result;
}

/** A2A 1.0 over JSON-RPC, on Node's plain client: the load must cost less than the servers do. */
export class A2AClient {
  private readonly agent = new Agent({ keepAlive: true, timeout: 4000 });

  constructor(readonly url: string) {}

  async call<Result>(method: string, params: object): Promise<Result> {
    return resultOf(await json(await this.post(method, params)));
  }

  /** Sends a message and waits until its task has completed. */
  async complete(params: object): Promise<WireTask> {
    const { task } = await this.call<{ task: WireTask }>('SendMessage', params);
    if (task.status.state === COMPLETED) return task;
    throw new Error(`A task did not complete: ${JSON.stringify(task.status)}`);
  }

  async start(params: object): Promise<string> {
    const configuration = { returnImmediately: true };
    return (await this.call<{ task: WireTask }>('SendMessage', { ...params, configuration })).task
      .id;
  }

  /** Resolves when the stream ends. */
  async stream(
    method: string,
    params: object,
    onUpdate: (update: WireUpdate) => void,
  ): Promise<void> {
    const response = await this.post(method, params);
    if (!response.headers['content-type']?.includes('event-stream')) resultOf(await json(response));
    const parser = createParser({ onEvent: ({ data }) => onUpdate(resultOf(JSON.parse(data))) });
    for await (const text of response.setEncoding('utf8')) parser.feed(text as string);
  }

  async healthy(): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
      const response = await fetch(`${this.url}/health`);
      await response.arrayBuffer();
      if (response.ok) return;
    }
    throw new Error(`${this.url} did not become healthy.`);
  }

  private post(method: string, params: object): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      // Only A2A 0.3 has a slash in its methods' names.
      const headers = method.includes('/') ? { ...HEADERS, 'a2a-version': '0.3' } : HEADERS;
      const options = { method: 'POST', headers, agent: this.agent, timeout: PATIENCE_MS };
      const call = request(this.url, options, resolve).on('error', reject);
      call.on('timeout', () => call.destroy(new Error(`${method} got no answer in time.`)));
      call.end(bodyOf(method, params));
    });
  }
}
