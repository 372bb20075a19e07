import { randomUUID } from 'node:crypto';
import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FinishReason,
  LanguageModelV3Usage,
} from '@ai-sdk/provider';
import { PermanentError } from '../../domain/errors';
import type { ModelCall } from '../../domain/ports/model';
import { messageOf } from '../failure';
import { formatModelName } from '../model-name';
import { type Api, APIS } from './apis';
import type { Endpoint } from './endpoint';
import { cluesIn } from './provider-failure';
import { ReplyParts } from './reply-parts';
import { sdkPrompt } from './sdk-prompt';
import { type Answer, estimateTokens, likelyPromptTokens, type HostedRequest } from './turn';

export interface Line {
  endpoint: Endpoint;
  api: Api;
  contextTokens: number;
  stallMs: number;
  fetch(url: string, init: RequestInit): Promise<Response>;
}

/** Pings show that a thinking model is alive, but a gateway may send them for ever. */
const LONGEST_THOUGHT_MS = 30 * 60_000;
const WHOLE =
  /^(stop|stop_sequence|eos|eos_token|end|end_turn|completed?|tool_use|tool_calls?|function_call)$/i;
const CUT_OFF = /^(length|model_length|max_(output_)?tokens|model_context_window_exceeded)$/i;
/** Google, Groq and Ollama report the model's bad JSON as a failure of their own. */
const MALFORMED_CALL = /MALFORMED_FUNCTION_CALL|tool_use_failed|error parsing tool call/;

/** Makes one HTTP call. Throws the provider's failure as it came. */
export async function streamModelReply(
  line: Line,
  turn: HostedRequest,
  call: ModelCall,
): Promise<Answer> {
  const { endpoint, contextTokens, stallMs } = line;
  const hangUp = new AbortController();
  const signal = AbortSignal.any([hangUp.signal, ...(call.signal ? [call.signal] : [])]);
  const giveUpAfter = (ms: number, what: string): NodeJS.Timeout =>
    setTimeout(() => hangUp.abort(new Error(`${what} for ${ms / 1000} s`)), ms);
  const silence = giveUpAfter(stallMs, 'silent');
  const thought = giveUpAfter(Math.max(LONGEST_THOUGHT_MS, 2 * stallMs), 'only pings');

  const model = formatModelName(endpoint);
  const parts = new ReplyParts();
  let usage: LanguageModelV3Usage | undefined;
  const answer = (cutOff: boolean): Answer => answerOf(parts, model, turn, cutOff, usage);
  try {
    const { stream } = await APIS[line.api]({
      endpoint,
      contextTokens,
      cacheKey: turn.tools.length > 0 && turn.step !== 'probe' ? turn.taskId : undefined,
      options: { ...optionsOf(turn, model), abortSignal: signal },
      fetch: async (url, init = {}) =>
        onEachChunk(await line.fetch(url as string, init), () => silence.refresh()),
    });
    for await (const part of stream) {
      thought.refresh();
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-delta' && part.delta !== '') call.onText?.(part.delta);
      parts.add(part);
      if (part.type !== 'finish') continue;
      usage = part.usage;
      return answer(isCutOff(part.finishReason));
    }
    throw new Error('the stream ended early');
  } catch (error) {
    signal.throwIfAborted();
    const isMalformedCall = MALFORMED_CALL.test(`${messageOf(error)} ${cluesIn(error)}`);
    if (!isMalformedCall || turn.tools.length === 0) throw error;
    const toolCallId = `call_${randomUUID()}`;
    parts.add({ type: 'tool-call', toolCallId, toolName: 'malformed_call', input: '' });
    return answer(false);
  } finally {
    clearTimeout(silence);
    clearTimeout(thought);
    hangUp.abort();
  }
}

function optionsOf(turn: HostedRequest, model: string): LanguageModelV3CallOptions {
  const tools = turn.tools.map(({ name, description, parameters }) => ({
    type: 'function' as const,
    name,
    description,
    inputSchema: parameters,
  }));
  return {
    prompt: sdkPrompt(turn, model),
    tools: tools.length > 0 ? tools : undefined,
    maxOutputTokens: turn.maxTokens,
    temperature: turn.temperature,
    seed: turn.seed,
    headers: { 'X-Sparc-Task': encodeURIComponent(turn.taskId), 'X-Sparc-Step': turn.step },
  };
}

function onEachChunk(response: Response, listener: () => void): Response {
  const watch = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      listener();
      controller.enqueue(chunk);
    },
  });
  const { status, statusText, headers, body } = response;
  return new Response(body?.pipeThrough(watch), { status, statusText, headers: [...headers] });
}

/** Only a reason that is known to mean so makes a reply whole. */
function isCutOff({ unified, raw }: LanguageModelV3FinishReason): boolean {
  if (unified === 'content-filter') {
    throw new PermanentError(
      "The provider's content filter stopped the reply. Reword the request, or choose another model with SPARC_MODEL.",
    );
  }
  if (unified === 'length' || CUT_OFF.test(raw ?? '')) return true;
  // Responses names no reason for a reply that is whole.
  if (raw ? WHOLE.test(raw) : unified === 'stop' || unified === 'tool-calls') return false;
  throw new Error(raw ? `it ended with the reason ${raw}` : 'the stream ended early');
}

function answerOf(
  parts: ReplyParts,
  model: string,
  turn: HostedRequest,
  cutOff: boolean,
  usage: LanguageModelV3Usage | undefined,
): Answer {
  const message = parts.message(model);
  const count = (tokens = 0): number => Math.max(0, Math.round(tokens));
  const input = count(usage?.inputTokens.total) || likelyPromptTokens(turn);
  const cacheRead = Math.min(input, count(usage?.inputTokens.cacheRead));
  const cost = usage?.raw?.cost;
  return {
    message,
    cutOff,
    reasoned: parts.reasoned || !!usage?.outputTokens.reasoning || /^\s*<think>/.test(message.text),
    tokens: {
      input,
      cacheRead,
      cacheWrite: Math.min(input - cacheRead, count(usage?.inputTokens.cacheWrite)),
      output: count(usage?.outputTokens.total) || estimateTokens(parts.characters),
    },
    chargedUsd: typeof cost === 'number' && cost > 0 ? cost : undefined,
  };
}
