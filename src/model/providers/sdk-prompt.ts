import type {
  JSONObject,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  LanguageModelV3ToolCallPart,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderMetadata,
} from '@ai-sdk/provider';
import type { AssistantMessage, ToolCall, ToolResult } from '../../domain/ports/model';
import type { HostedRequest } from './turn';

/** A piece of a reply. Providers sign the pieces, and want them back in their order. */
export type Block = { metadata?: SharedV3ProviderMetadata } & (
  { type: 'reasoning'; text: string } | { type: 'text'; length: number } | { type: 'tool-call' }
);

/** What `AssistantMessage.reasoning` holds. The text and the calls are not kept twice. */
export type Reasoning = {
  model: string;
  blocks: Block[];
  /** OpenRouter's `reasoning_details`. */
  details?: JSONObject[];
};

type AssistantPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

/** The conversation as the provider SDKs take it. The same message always gives the same bytes. */
export function sdkPrompt(
  { system, messages }: HostedRequest,
  model: string,
): LanguageModelV3Prompt {
  const prompt: LanguageModelV3Prompt = system
    ? [{ role: 'system', content: sendable(system) }]
    : [];
  let calls: ToolCall[] = [];
  for (const message of messages) {
    const last = prompt.at(-1);
    if (message.role === 'user') {
      prompt.push({ role: 'user', content: [{ type: 'text', text: sendable(message.text) }] });
    } else if (message.role === 'assistant') {
      calls = message.toolCalls;
      prompt.push(assistantMessage(message, model));
    } else if (last?.role === 'tool') {
      // Google wants the results of parallel calls in one message.
      last.content.push(resultPart(message, calls));
    } else {
      prompt.push({ role: 'tool', content: [resultPart(message, calls)] });
    }
  }
  return prompt;
}

function assistantMessage(message: AssistantMessage, model: string): LanguageModelV3Message {
  const kept = message.reasoning as Reasoning | undefined;
  const { blocks, details } = kept?.model === model ? kept : ({ blocks: [] } as Partial<Reasoning>);
  const calls = [...message.toolCalls];
  const content: AssistantPart[] = [];
  let { text } = message;
  for (const block of blocks ?? []) {
    const providerOptions = block.metadata;
    if (block.type === 'reasoning') {
      content.push({ type: 'reasoning', text: block.text, providerOptions });
    } else if (block.type === 'text') {
      const own = text.slice(0, block.length);
      text = text.slice(block.length);
      if (own.trim()) content.push({ type: 'text', text: own, providerOptions });
    } else {
      content.push(...calls.splice(0, 1).map((call) => callPart(call, providerOptions)));
    }
  }
  if (text.trim()) content.push({ type: 'text', text });
  content.push(...calls.map((call) => callPart(call)));
  if (!message.text.trim() && message.toolCalls.length === 0) {
    content.push({ type: 'text', text: sendable('') });
  }
  const openaiCompatible = details && { reasoning_details: details, reasoning_content: undefined };
  return { role: 'assistant', content, providerOptions: openaiCompatible && { openaiCompatible } };
}

function callPart(
  call: ToolCall,
  metadata?: SharedV3ProviderMetadata,
): LanguageModelV3ToolCallPart {
  return {
    type: 'tool-call',
    toolCallId: call.id,
    toolName: sendableName(call.name),
    input: argumentsOf(call),
    // Gemini behind Chat Completions: the SDK reads the signature under another key than it writes.
    providerOptions: metadata?.server ? { google: metadata.server } : metadata,
  };
}

function resultPart(result: ToolResult, calls: ToolCall[]): LanguageModelV3ToolResultPart {
  return {
    type: 'tool-result',
    toolCallId: result.callId,
    toolName: sendableName(calls.find(({ id }) => id === result.callId)?.name ?? ''),
    output: { type: result.isError ? 'error-text' : 'text', value: sendable(result.text) },
  };
}

/** Servers refuse a history in which arguments are no object, even if their model wrote them. */
function argumentsOf(call: ToolCall): unknown {
  try {
    const value: unknown = JSON.parse(call.arguments);
    if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value;
  } catch {
    // The call's result tells the model.
  }
  return { INVALID_JSON: sendable(call.arguments) };
}

function sendableName(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
}

/** Servers refuse blank text, and the half of a surrogate pair that a cut leaves. */
function sendable(text: string): string {
  return text.trim() ? text.replace(/\p{Surrogate}/gu, '\uFFFD') : '(empty)';
}
