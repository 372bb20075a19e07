import { log, sleep } from '@temporalio/workflow';
import type { DeliveredMessage } from '../../activities/task/task-activities';
import type { ReceivedMessage, Resumption } from '../../src/domain/workflow-contract';
import { causeOf } from './failure';
import { isHistoryFull } from './history-limit';
import { type Journal, taskActivities } from './journal';
import { Turns } from './turns';

/** At up to three bytes each. Temporal takes at most 4 MB from one workflow task. */
const CHARACTERS_AT_ONCE = 500_000;

/**
 * The messages sent to a task. The store's order says which one answers a question, because a
 * signal can overtake the question or lag behind it.
 */
export class Inbox {
  /** The number of the question that the task waits on. */
  openQuestion?: number;
  /** How many questions this run has asked. */
  asked = 0;
  /** Whether the store is known to be further on than this run, as after a restore. */
  isBehind = false;
  /** The ids of the messages that the skill has taken. */
  readonly taken = new Set<string>();
  /** Whether `taken` includes what the runs before this one took. */
  knowsEarlierRuns = false;
  private unread: { message: ReceivedMessage; answers?: number }[] = [];
  private readonly seen = new Set<string>();
  private readonly arrivals = new Turns();
  private operatorMessages = 0;
  private charactersRead = 0;

  constructor(private readonly journal: Journal) {}

  /** Takes whatever was sent as the `message` signal. */
  receive(signal: unknown): void {
    const fields = typeof signal === 'string' ? { text: signal } : (signal ?? {});
    const { messageId, text } = fields as { messageId?: unknown; text?: unknown };
    if (typeof messageId === 'string') {
      this.fetch((carry) => taskActivities.readCallerMessage(messageId, carry));
    } else if (typeof text === 'string' && text.trim() !== '') {
      const number = ++this.operatorMessages;
      this.fetch((carry) => taskActivities.addOperatorMessage(number, text, carry), {
        openQuestion: this.openQuestion,
      });
    } else {
      log.warn('Ignored a message signal. Send "some text" or {"text": "some text"}.');
    }
  }

  /** Reads messages that the store has named, whether or not their signals ever come. */
  collect(messageIds: string[]): void {
    for (const messageId of messageIds) {
      this.fetch((carry) => taskActivities.readCallerMessage(messageId, carry), { isDue: true });
    }
  }

  /** Goes on where an earlier run stopped. */
  resume({ read, unread }: Resumption): void {
    this.knowsEarlierRuns = true;
    for (const messageId of read) this.taken.add(messageId);
    for (const messageId of unread) this.receive({ messageId });
  }

  hasAnswer(): boolean {
    return this.unread.some((entry) => this.isAnswer(entry));
  }

  takeAnswer(): ReceivedMessage | undefined {
    const index = this.unread.findIndex((entry) => this.isAnswer(entry));
    const answer = index < 0 ? undefined : this.unread.splice(index, 1)[0]?.message;
    if (answer) this.taken.add(answer.messageId);
    return answer;
  }

  async takeOthers(): Promise<ReceivedMessage[]> {
    await this.arrivals.idle();
    const others = this.unread.filter((entry) => !this.isAnswer(entry));
    this.unread = this.unread.filter((entry) => this.isAnswer(entry));
    for (const { message } of others) this.taken.add(message.messageId);
    return others.map((entry) => entry.message);
  }

  private isAnswer({ answers }: { answers?: number }): boolean {
    return answers !== undefined && answers === this.openQuestion;
  }

  /** Each message that is read enters the history. Those that find it full stay in the store. */
  private async paced(read: () => Promise<DeliveredMessage>): Promise<DeliveredMessage> {
    const { taskId, ended } = this.journal;
    if (isHistoryFull()) return { taskId, ended };
    const delivery = await read();
    this.charactersRead += JSON.stringify(delivery).length;
    if (this.charactersRead >= CHARACTERS_AT_ONCE) {
      this.charactersRead = 0;
      // A timer ends the workflow task.
      await sleep(1);
    }
    return delivery;
  }

  private fetch(
    activity: (carry: string[]) => Promise<DeliveredMessage>,
    { openQuestion, isDue }: { openQuestion?: number; isDue?: boolean } = {},
  ): void {
    const delivery = this.journal.call((carry) => this.paced(() => activity(carry)));
    void this.arrivals.take(async () => {
      try {
        const { message, answers, isForThisRun } = await delivery;
        if (!message || this.seen.has(message.messageId)) return;
        // A reply to a question that this run has yet to reach is collected there.
        const isEarly = !isDue && isForThisRun && (openQuestion ?? answers ?? 0) > this.asked;
        if (isEarly) return void (this.isBehind = true);
        this.seen.add(message.messageId);
        this.unread.push({ message, answers: openQuestion ?? answers });
      } catch (error) {
        log.warn('Ignored a message that could not be read.', { cause: causeOf(error) });
      }
    });
  }
}
