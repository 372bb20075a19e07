import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { type Endpoint, keyHeaders } from './endpoint';
import { httpFailure } from './provider-failure';
import type { ApiCall, ReplyStream } from './turn';

/** The answer of `/api/show`. */
export interface OllamaModel {
  capabilities?: string[];
  template?: string;
  /** The Modelfile's parameters, one a line. */
  parameters?: string;
  model_info?: Record<string, unknown>;
  remote_host?: string;
}

interface ChatLine {
  error?: string;
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments?: unknown } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

/** Ollama sets memory aside for the whole context, so a model's own may not fit the machine. */
const USUAL_CONTEXT = 32_768;

/** Ollama would lower a larger `num_ctx` to the model's own, and say nothing. */
export function ollamaContext(shown: OllamaModel, wanted: number | undefined): number {
  const info = shown.model_info ?? {};
  const own = Number(info[`${String(info['general.architecture'])}.context_length`]) || undefined;
  const inModelfile = Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters ?? '')?.[1]) || undefined;
  const usual = inModelfile ?? (shown.remote_host ? own : undefined) ?? USUAL_CONTEXT;
  return Math.min(wanted ?? usual, own ?? Infinity);
}

/** A server too old to list capabilities decides by the template. */
export function ollamaCallsTools({ capabilities, template = '' }: OllamaModel): boolean {
  return capabilities?.includes('tools') ?? template.includes('.Tools');
}

export function postToOllama(endpoint: Endpoint, body: object, headers = {}): RequestInit {
  return {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...keyHeaders(endpoint), ...headers },
    body: JSON.stringify({ model: endpoint.model, ...body }),
  };
}

/** Ollama's own API, because its Chat Completions take no context size and cut what does not fit. */
export async function ollamaChat(call: ApiCall): Promise<ReplyStream> {
  const { endpoint, contextTokens } = call;
  const { prompt, tools, maxOutputTokens, temperature, seed, headers, abortSignal } = call.options;
  const body = {
    messages: prompt.flatMap(ollamaMessages),
    tools: tools
      ?.filter((tool) => tool.type === 'function')
      .map(({ type, name, description, inputSchema }) => ({
        type,
        function: { name, description, parameters: inputSchema },
      })),
    stream: true,
    truncate: false,
    shift: false,
    options: { num_ctx: contextTokens, num_predict: maxOutputTokens, temperature, seed },
  };
  const response = await call.fetch(`${endpoint.baseUrl}/chat`, {
    ...postToOllama(endpoint, body, headers),
    signal: abortSignal,
  });
  if (!response.ok || !response.body) throw await httpFailure(response);
  const parts = Readable.from(partsOf(Readable.fromWeb(response.body), contextTokens));
  return { stream: Readable.toWeb(parts) as ReplyStream['stream'] };
}

function ollamaMessages(message: LanguageModelV3Message): object[] {
  const { role } = message;
  if (role === 'system') return [{ role, content: message.content }];
  const parts = [...message.content];
  if (role === 'tool') {
    return parts
      .filter((part) => part.type === 'tool-result')
      .map(({ toolName, toolCallId, output }) => ({
        role,
        content: 'value' in output ? output.value : '',
        tool_name: toolName,
        tool_call_id: toolCallId,
      }));
  }
  const joined = (type: 'text' | 'reasoning'): string =>
    parts.map((part) => (part.type === type ? part.text : '')).join('');
  const calls = parts
    .filter((part) => part.type === 'tool-call')
    .map(({ toolCallId: id, toolName: name, input }, index) => ({
      id,
      function: { index, name, arguments: input },
    }));
  return [
    {
      role,
      content: joined('text'),
      thinking: joined('reasoning') || undefined,
      tool_calls: calls.length > 0 ? calls : undefined,
    },
  ];
}

async function* partsOf(
  input: Readable,
  contextTokens: number,
): AsyncGenerator<LanguageModelV3StreamPart> {
  // The reader below stops listening before the connection is hung up.
  input.on('error', () => undefined);
  for await (const text of createInterface({ input })) {
    if (!text.trim()) continue;
    const { error, message = {}, done, ...end } = JSON.parse(text) as ChatLine;
    if (error) yield { type: 'error', error: { message: error } };
    if (message.thinking) yield { type: 'reasoning-delta', id: '', delta: message.thinking };
    if (message.content) yield { type: 'text-delta', id: '', delta: message.content };
    for (const { id = `call_${randomUUID()}`, function: called } of message.tool_calls ?? []) {
      const input = JSON.stringify(called.arguments ?? {});
      yield { type: 'tool-call', toolCallId: id, toolName: called.name, input };
    }
    if (!done) continue;
    // A server too old to know `truncate` has cut a prompt that fills the context.
    if ((end.prompt_eval_count ?? 0) >= contextTokens) {
      yield { type: 'error', error: { message: 'the input length exceeds the context length' } };
    }
    const none = undefined;
    yield {
      type: 'finish',
      finishReason: { unified: 'other', raw: end.done_reason },
      usage: {
        inputTokens: {
          total: end.prompt_eval_count,
          noCache: none,
          cacheRead: none,
          cacheWrite: none,
        },
        outputTokens: { total: end.eval_count, text: none, reasoning: none },
      },
    };
  }
}
