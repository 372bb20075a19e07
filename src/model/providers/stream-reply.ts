import type { LanguageModel } from 'ai' with { 'resolution-mode': 'import' };
import { PermanentError } from '../../domain/errors';
import type { ModelCall, ModelRequest } from '../../domain/ports/model';

export interface StreamedReply {
  text: string;
  cutOff: boolean;
  /** The model thought first, which counts against its limit of tokens. */
  reasoned: boolean;
  inputTokens: number;
  outputTokens: number;
}

const CHARACTERS_A_TOKEN = 4;

export function estimateTokens(characters: number): number {
  return Math.ceil(characters / CHARACTERS_A_TOKEN);
}

/** Makes one HTTP call. Throws the provider's failure as it came. */
export async function streamReply(
  model: LanguageModel,
  request: ModelRequest,
  call: ModelCall,
  stallMs: number,
): Promise<StreamedReply> {
  const { streamText } = await import('ai');
  // Otherwise the SDK prints a line for each setting that a model ignores.
  globalThis.AI_SDK_LOG_WARNINGS = false;

  const hangUp = new AbortController();
  const signal = AbortSignal.any([hangUp.signal, ...(call.signal ? [call.signal] : [])]);
  const stall = setTimeout(
    () => hangUp.abort(new Error(`silent for ${stallMs / 1000} s`)),
    stallMs,
  );
  try {
    const { fullStream } = streamText({
      model,
      system: request.system || undefined,
      prompt: request.prompt,
      maxOutputTokens: request.maxTokens,
      temperature: request.temperature,
      seed: request.seed,
      headers: { 'X-Sparc-Task': encodeURIComponent(request.taskId), 'X-Sparc-Step': request.step },
      maxRetries: 0,
      abortSignal: signal,
      onError: () => undefined,
    });
    let text = '';
    let thoughtCharacters = 0;
    let reasoned = false;
    for await (const part of fullStream) {
      stall.refresh();
      if (part.type === 'error') throw part.error;
      if (part.type === 'reasoning-start') reasoned = true;
      if (part.type === 'reasoning-delta') thoughtCharacters += part.text.length;
      if (part.type === 'text-delta' && part.text !== '') {
        text += part.text;
        call.onText?.(part.text);
      }
      if (part.type !== 'finish' || part.rawFinishReason === undefined) continue;
      rejectUnfinished(part.finishReason, part.rawFinishReason);
      const { inputTokens, outputTokens, outputTokenDetails } = part.totalUsage;
      return {
        text,
        cutOff: part.finishReason === 'length',
        reasoned: reasoned || !!outputTokenDetails.reasoningTokens || /^\s*<think>/.test(text),
        inputTokens: inputTokens || estimateTokens(request.system.length + request.prompt.length),
        outputTokens: outputTokens || estimateTokens(text.length + thoughtCharacters),
      };
    }
    signal.throwIfAborted();
    throw new Error('the stream ended early');
  } finally {
    clearTimeout(stall);
    hangUp.abort();
  }
}

function rejectUnfinished(reason: string, rawReason: string): void {
  if (reason === 'content-filter') {
    throw new PermanentError(
      "The provider's content filter stopped the reply. Reword the request, or choose another model with SPARC_MODEL.",
    );
  }
  if (reason === 'error' || rawReason === 'error' || rawReason === 'abort') {
    throw new Error('the server gave up in mid-reply');
  }
}
