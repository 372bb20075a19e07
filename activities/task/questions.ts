import type { Message } from '../../src/domain/content';
import type { TaskStore } from '../../src/domain/ports/task-store';
import { hasEnded, isFromCaller } from '../../src/domain/task';
import type { StatusWrite } from '../../src/domain/task-writes';
import { eventOf, messageIdOf } from './task-events';

export interface AskedQuestion {
  /** Counted within its run. */
  number: number;
  isOfThisRun: boolean;
}

const QUESTION_ID = /^question-(\d+)-/;

/** Whether it was typed into Temporal, as a `message` signal. */
export function isFromOperator(message: Message): boolean {
  return !isFromCaller(message) && message.messageId.startsWith('operator-');
}

function questionIn({ role, messageId }: Message, runId: string): AskedQuestion | undefined {
  const number = role === 'agent' ? QUESTION_ID.exec(messageId)?.[1] : undefined;
  return number ? { number: Number(number), isOfThisRun: messageId.includes(runId) } : undefined;
}

/** The last question that was asked before this message was stored. */
export function questionBefore(
  history: Message[],
  message: Message,
  runId: string,
): AskedQuestion | undefined {
  const earlier = history.slice(0, history.indexOf(message));
  return earlier.map((each) => questionIn(each, runId)).findLast(Boolean);
}

/** None if the run has since gone back to an earlier question: this one was about other work. */
function repliesTo(messages: Message[], questionId: string, runId: string): Message[] {
  const at = messages.findLastIndex(
    (it) => it.role === 'agent' && it.messageId.startsWith(questionId),
  );
  if (at < 0) return [];
  const [asked, ...later] = messages.slice(at).map((each) => questionIn(each, runId));
  if (later.some((it) => it?.isOfThisRun && it.number <= (asked?.number ?? 0))) return [];
  const next = later.findIndex(Boolean);
  return messages
    .slice(at + 1, next < 0 ? undefined : at + 1 + next)
    .filter((it) => isFromCaller(it) || isFromOperator(it));
}

/**
 * For a run that asks what the store has been asked already, as after a crash or a restore. Gives
 * the ids of the replies that the store holds. With none, callers are shown the question again.
 */
export async function repeatQuestion(
  tasks: TaskStore,
  { taskId, runId }: { taskId: string; runId: string },
  key: string,
  write: StatusWrite,
): Promise<string[]> {
  const questionId = messageIdOf(key, write);
  for (;;) {
    const task = await tasks.record(taskId);
    if (!task || hasEnded(task.status.state)) return [];
    const replies = repliesTo(await tasks.laterMessages(taskId), questionId, runId);
    const isShown = task.status.message?.messageId.startsWith(questionId);
    if (replies.length > 0 || isShown) return replies.map(({ messageId }) => messageId);
    const again = `${key}-${task.seq}`;
    const result = await tasks.append(taskId, again, [eventOf(task, again, write)], {
      seq: task.seq,
    });
    if (result !== 'outdated') return [];
  }
}
