import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { AssistantMessage, ConverseRequest } from '../../domain/ports/model';
import type { Endpoint } from './endpoint';

/** One call to a hosted model. `generate` is a conversation of one message, with no tools. */
export interface HostedRequest extends ConverseRequest {
  temperature?: number;
  seed?: number;
}

/** The same call, as one of the providers' APIs takes it. */
export interface ApiCall {
  endpoint: Endpoint;
  fetch: typeof fetch;
  options: LanguageModelV3CallOptions;
  /** Calls with one key share the start of their prompts. Absent where no call will follow. */
  cacheKey?: string;
  contextTokens: number;
}

export type ReplyStream = Awaited<ReturnType<LanguageModelV3['doStream']>>;

export interface TokenCounts {
  /** Includes the two counts of the cache. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

export interface Answer {
  message: AssistantMessage;
  cutOff: boolean;
  /** The model thought first, which counts against its limit of tokens. */
  reasoned: boolean;
  tokens: TokenCounts;
  /** What the server says that it charged. */
  chargedUsd?: number;
}

const CHARACTERS_A_TOKEN = 4;
const TOKENS_A_MESSAGE = 8;
/** A short word, some blanks, two marks, or any other character: tokenizers split digits singly. */
const SMALL_TOKEN = / ?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,2}|\s{1,8}| ?[!-/:-@[-`{-~]{1,2}|[^]/g;

export function estimateTokens(characters: number): number {
  return Math.ceil(characters / CHARACTERS_A_TOKEN);
}

export function likelyPromptTokens(turn: HostedRequest): number {
  return estimateTokens(textsOf(turn).reduce((sum, text) => sum + text.length, 0));
}

/** Errs on the high side, also for numbers, hashes and scripts that have no blanks. */
export function mostPromptTokens(turn: HostedRequest): number {
  const counts = textsOf(turn).map((text) => text.match(SMALL_TOKEN)?.length ?? 0);
  return counts.reduce((sum, count) => sum + count, TOKENS_A_MESSAGE * (turn.messages.length + 1));
}

function textsOf({ system, tools, messages }: HostedRequest): string[] {
  return [
    system,
    ...tools.map((tool) => JSON.stringify(tool)),
    ...messages.flatMap((message) => [
      message.text,
      ...(message.role === 'assistant' ? message.toolCalls.map((call) => call.arguments) : []),
    ]),
  ];
}
