import { createHash } from 'node:crypto';
import { cutMiddle } from '../../src/domain/agent/opening';
import { SUMMARISE } from '../../src/domain/agent/prompts';
import {
  CHARACTERS_A_TOKEN,
  promptOf,
  type StoredEntry,
  type Thread,
} from '../../src/domain/agent/transcript';
import { ContextOverflowError, PermanentError } from '../../src/domain/errors';
import type { ModelStep, ModelUsage, ToolCall } from '../../src/domain/ports/model';
import type { ToolIntent } from '../../src/domain/ports/tools';
import { clip } from '../../src/domain/repo/source-text';
import type { SparcDependencies } from '../dependencies';
import { whileHeartbeating } from '../heartbeat';
import { announcingSilence } from './silence';
import { TaskFiles } from '../task/task-files';
import { payOnce } from './paid-call';
import type { Transcripts } from './transcripts';
import type { OnModelQueue } from '../queues';

export interface TurnRequest {
  thread: Thread;
  step: ModelStep;
  /** Another one asks the model afresh, where a phase is redone with nothing new to say. */
  variation: number;
}

/** A tool call as a workflow sees it. Its arguments stay in the store. */
export interface CallRef extends Pick<ToolIntent, 'kind' | 'summary'> {
  /** Absent for a reply with no tool call, which submits its text. */
  id?: string;
  /** Equal for equal calls. */
  signature: string;
  /** The start of the intent's text, and all of it. */
  text: string;
  textHash?: string;
}

export interface Turn {
  /** The reply's entry. */
  head: string;
  calls: CallRef[];
  cutOff: boolean;
  usage: ModelUsage;
  /** About how large the conversation now is. */
  tokens: number;
}

export interface ConversationActivities {
  /** `head` alone means that the conversation no longer fits the model's context. */
  converse(request: TurnRequest): OnModelQueue<Turn | { head: string }>;
  /** Adds an entry that stands for all before it. */
  summarise(
    thread: Thread,
    step: ModelStep,
    tokens: number,
  ): OnModelQueue<Pick<Turn, 'head' | 'usage'>>;
}

const REPLY_TOKENS = 16_000;
const SUMMARY_TOKENS = 4000;
const TEXT_CHARACTERS = 4000;

const signatureOf = (text: string): string =>
  createHash('sha256').update(text).digest('hex').slice(0, 12);

function lineOf({ role, text, toolCalls = [] }: StoredEntry): string {
  const calls = toolCalls.map(({ name, arguments: given }) => `${name} ${given}`);
  return `[${role}] ${[text, ...calls]
    .filter(Boolean)
    .map((it) => cutMiddle(it, TEXT_CHARACTERS))
    .join('\n')}`;
}

export function createConversationActivities(
  deps: SparcDependencies,
  transcripts: Transcripts,
): ConversationActivities {
  const { store, model, tools } = deps;

  async function refOf(files: TaskFiles, call: ToolCall): Promise<CallRef> {
    const intent = tools.intentOf(call);
    const text = 'text' in intent ? intent.text : '';
    return {
      id: call.id,
      kind: intent.kind,
      summary: intent.summary,
      // The judge sees the files alone, so a submission in other words is the same call.
      signature: signatureOf(
        intent.kind === 'submit' ? 'submit' : `${call.name} ${call.arguments}`,
      ),
      text: clip(text.trim(), TEXT_CHARACTERS),
      textHash: intent.kind === 'submit' ? await files.put(`${text.trim()}\n`) : undefined,
    };
  }

  return {
    converse: ({ thread, step, variation }) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const previous = await transcripts.settle(files, thread);
        const entries = await transcripts.upTo(files, previous);
        const { system, messages } = promptOf(entries);
        // The head names the whole conversation, so a reply outlives the run that asked for it.
        const key = `turn:${previous}:${variation}`;
        const request = { taskId: files.task.id, step, system, messages, maxTokens: REPLY_TOKENS };
        const reply = await payOnce(store, { files, key, signal }, async () => {
          const converse = model.converse?.bind(model);
          if (!converse) throw new PermanentError('this model cannot call tools.');
          return announcingSilence(
            store.tasks,
            { task: files.task, activityKey: key },
            { signal },
            (call) => converse({ ...request, tools: tools.definitions }, call),
          );
        }).catch((error: unknown) => {
          if (error instanceof ContextOverflowError) return undefined;
          throw error;
        });
        if (!reply) return { head: previous };

        const { message, usage, cutOff } = reply;
        const head = await transcripts.append(files, { ...message, previous, step, usage, key });
        const submitted = {
          id: '',
          name: 'submit',
          arguments: JSON.stringify({ text: message.text }),
        };
        const calls = message.toolCalls[0]
          ? await Promise.all(message.toolCalls.map((call) => refOf(files, call)))
          : [{ ...(await refOf(files, submitted)), id: undefined }];
        // Some servers report no usage.
        const characters = messages.reduce((sum, it) => sum + it.text.length, system.length);
        const tokens = usage.inputTokens + usage.outputTokens || characters / CHARACTERS_A_TOKEN;
        return { head, calls, cutOff, usage, tokens };
      }),

    summarise: (thread, step, tokens) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const previous = await transcripts.settle(files, thread);
        const entries = await transcripts.upTo(files, previous);
        const since = Math.max(
          2,
          entries.findLastIndex(({ mark }) => mark === 'summary'),
        );
        const lines = entries
          .slice(since)
          .map((it) => (it.mark === 'summary' ? it.text : lineOf(it)));
        const prompt = cutMiddle(lines.join('\n\n'), Math.floor(tokens / 2) * CHARACTERS_A_TOKEN);
        const maxTokens = Math.min(SUMMARY_TOKENS, Math.ceil(tokens / 8));
        const request = {
          taskId: files.task.id,
          system: SUMMARISE,
          prompt,
          maxTokens,
          temperature: 0,
        };
        const { text, inputTokens, outputTokens, cachedInputTokens, costUsd } = await payOnce(
          store,
          { files, key: `summary:${previous}`, signal },
          () => model.generate({ ...request, step: 'compact' }, { signal }),
        );

        const usage = { inputTokens, outputTokens, cachedInputTokens, costUsd };
        const marked = (mark: StoredEntry['mark']): string[] =>
          entries.filter((entry) => entry.mark === mark).map((entry) => entry.text);
        const whole = [
          ...marked('opening'),
          ...marked('caller'),
          `Your work so far, in summary:\n${text}`,
          ...marked('goal').slice(-1),
        ].join('\n\n');
        const entry = {
          previous,
          step,
          role: 'user',
          text: whole,
          mark: 'summary',
          usage,
        } as const;
        return { head: await transcripts.append(files, entry), usage };
      }),
  };
}
