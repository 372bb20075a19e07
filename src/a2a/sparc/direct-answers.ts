import { randomUUID } from 'node:crypto';
import type { Message } from '../../domain/content';
import { PermanentError } from '../../domain/errors';
import type { Answerer, Question } from '../../domain/ports/answerer';
import type { MemoryStore } from '../../domain/ports/memory-store';
import type { MemoryOptions } from '../../domain/sparc/options';
import type { Phase } from '../../domain/sparc/phases';
import { readableCause } from '../../domain/readable-cause';
import { ProtocolError, unavailable } from '../errors';
import { questionText } from './attachments';
import { keyedFor } from './workflow-options';

const MAX_CONVENTIONS = 50;

export interface DirectRequest {
  message: Message;
  viewpoint?: Phase;
  memory?: MemoryOptions;
}

/** Answers a message with a message, and no task. */
export class DirectAnswers {
  constructor(
    private readonly answerer: Answerer,
    private readonly store: MemoryStore,
  ) {}

  async answer(request: DirectRequest, signal?: AbortSignal): Promise<Message> {
    const { message, viewpoint } = request;
    const id = randomUUID();
    const memory = keyedFor(id, request.memory);
    const conventions = memory?.readConventions ? await this.conventions(memory) : [];
    const text = await this.ask(
      { id, text: questionText(message), viewpoint, conventions },
      signal,
    );
    if (memory?.store) {
      const { owner, namespace, store } = memory;
      const entry = { key: store.key, data: text, source: 'agent' as const };
      await this.store.put({ owner, namespace }, entry, store.ttlSeconds);
    }
    return {
      messageId: id,
      role: 'agent',
      parts: [{ kind: 'text', text }],
      contextId: message.contextId ?? randomUUID(),
      metadata: memory?.store && { memoryKey: memory.store.key },
    };
  }

  private async ask(question: Question, signal?: AbortSignal): Promise<string> {
    try {
      return await this.answerer.answer(question, signal);
    } catch (error) {
      if (signal?.aborted) throw unavailable('This server is shutting down. Retry shortly.');
      if (!(error instanceof PermanentError)) throw error;
      throw new ProtocolError(
        'ANSWER_FAILED',
        `The model gave no answer: ${readableCause(error.message)}`,
      );
    }
  }

  private async conventions({ owner, namespace }: MemoryOptions): Promise<string[]> {
    const filter = { source: 'caller' as const, limit: MAX_CONVENTIONS };
    const entries = await this.store.list({ owner, namespace }, filter);
    return entries.map(
      ({ key, data }) => `${key}: ${typeof data === 'string' ? data : JSON.stringify(data)}`,
    );
  }
}
