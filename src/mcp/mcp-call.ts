import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { ServerNotification, ServerRequest } from '@modelcontextprotocol/sdk/types.js';
import { oneLine } from '../domain/repo/source-text';
import { isSettled } from '../domain/task';
import type { Backend, ClientTask, TaskClient, ClientEvent } from './backend';
import { reportOf, stateOf, textOf, type TaskReport } from './report';

/** The SDK's clients give a call 60 seconds by default. */
export const WAIT_SECONDS = 40;
const LAST_LOOK_MS = 15_000;
/** A task that takes longer is kept going at once, since a client may be killed without warning. */
const SHORT_TASK_MS = 10_000;

export type RequestContext = RequestHandlerExtra<ServerRequest, ServerNotification>;

async function noAnswer(): Promise<never> {
  await sleep(LAST_LOOK_MS, undefined, { ref: false });
  throw new Error('The server does not answer.');
}

/** One call of a tool: its time limit, and its progress. */
export class McpCall<Client extends TaskClient> {
  private readonly began = Date.now();
  private notices = 0;
  private lastNotice?: string;

  constructor(
    private readonly backend: Backend<Client>,
    private readonly context: RequestContext,
    private readonly waitSeconds = WAIT_SECONDS,
  ) {}

  /** A call that its client has given up must start nothing, since nobody would learn the task's id. */
  use<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const patience = AbortSignal.timeout(this.leftOf(Math.max(WAIT_SECONDS, this.waitSeconds)));
    return this.backend.use((client) => {
      this.context.signal.throwIfAborted();
      return work(client);
    }, patience);
  }

  report(task: ClientTask): TaskReport {
    return reportOf(task, this.backend.folders?.applyCommand(task.id));
  }

  /** Waits for a task as long as the call may. Whatever goes wrong meanwhile, the caller gets its id. */
  async outcomeOf(client: Client, known: ClientTask, after?: string): Promise<TaskReport> {
    let task = known;
    let fault = '';
    const show = (event: ClientEvent): void => {
      const { status } = event.task ?? event.statusUpdate ?? {};
      if (!status) return;
      task = { ...task, status };
      if (!isSettled(stateOf(status))) this.tell(textOf(status.message));
    };
    this.tell(`Task ${task.id}`);
    try {
      const hasSettled = await this.follow(client, task.id, after, show);
      if (hasSettled) task = await Promise.race([client.get(task.id), noAnswer()]);
    } catch (error) {
      fault = `The task could not be followed: ${(error as Error).message} Call sparc_status to see how it stands.`;
    }
    if (isSettled(stateOf(task.status))) this.backend.letGo?.(task.id);
    else this.backend.keepWorking?.(task.id);
    return { ...this.report(task), ...(fault && { next: fault }) };
  }

  /** False if the time ran out first, or the client left. */
  private async follow(
    client: Client,
    id: string,
    after: string | undefined,
    show: (event: ClientEvent) => void,
  ): Promise<boolean> {
    const left = this.leftOf(this.waitSeconds);
    if (left === 0) return false;
    // A timer of our own, since `AbortSignal.any` lets an `AbortSignal.timeout` be collected unfired.
    const timeUp = new AbortController();
    const timers = [
      setTimeout(() => timeUp.abort(), left),
      setTimeout(() => this.backend.keepWorking?.(id), SHORT_TASK_MS),
    ];
    const signal = AbortSignal.any([timeUp.signal, this.context.signal]);
    try {
      await client.follow(id, after, show, signal);
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      throw error;
    } finally {
      timers.forEach(clearTimeout);
    }
  }

  private leftOf(seconds: number): number {
    return Math.max(0, Math.ceil(this.began + seconds * 1000 - Date.now()));
  }

  private tell(text: string): void {
    const progressToken = this.context._meta?.progressToken;
    if (progressToken === undefined || !text || text === this.lastNotice) return;
    this.lastNotice = text;
    const params = { progressToken, progress: ++this.notices, message: oneLine(text, 300) };
    // The client may have left.
    this.context
      .sendNotification({ method: 'notifications/progress', params })
      .catch(() => undefined);
  }
}
