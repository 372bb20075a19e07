import type { LanguageModelV3Prompt } from '@ai-sdk/provider';
import { libraries } from '../libraries';
import type { Endpoint } from './endpoint';
import { ollamaChat } from './ollama';
import type { ApiCall, ReplyStream } from './turn';

export type Api = 'messages' | 'responses' | 'chat' | 'gemini' | 'ollama';

const EPHEMERAL = { type: 'ephemeral' };
const CLAUDE_BEFORE_ADAPTIVE_THINKING = /^claude-([23]|[a-z]+-4(-[0-5])?(-\d{8})?$)/;

/** The APIs that may serve a call, the likelier first. */
export function apisOf({ provider, isGateway }: Endpoint, hasTools: boolean): Api[] {
  if (provider === 'anthropic') return ['messages'];
  if (provider === 'google') return ['gemini'];
  if (provider === 'ollama') return ['ollama'];
  if (provider !== 'openai') return ['chat'];
  // Every gateway speaks Chat Completions, but only Responses keeps reasoning between tool calls.
  return isGateway && !hasTools ? ['chat', 'responses'] : ['responses', 'chat'];
}

/** Loads the provider's SDK now, so that the first call does not wait for it. */
export function loadSdk({ provider }: Endpoint): void {
  if (provider === 'openai-compatible' || provider === 'openrouter') libraries.compatible();
  else if (provider !== 'ollama') libraries[provider]();
}

export const APIS: Record<Api, (call: ApiCall) => Promise<ReplyStream>> = {
  async messages(call) {
    const { endpoint, options, cacheKey } = call;
    const model = libraries.anthropic().createAnthropic(access(call))(endpoint.model);
    if (!cacheKey) return model.doStream(options);
    const thinks =
      endpoint.model.startsWith('claude-') && !CLAUDE_BEFORE_ADAPTIVE_THINKING.test(endpoint.model);
    return model.doStream({
      ...options,
      prompt: withCacheMarks(options.prompt),
      providerOptions: thinks ? { anthropic: { thinking: { type: 'adaptive' } } } : undefined,
    });
  },

  async responses(call) {
    const { endpoint, options, cacheKey } = call;
    const openai = libraries.openai().createOpenAI(access(call));
    return openai.responses(endpoint.model).doStream({
      ...options,
      // Left unsaid, Responses makes every optional argument a required one.
      tools: options.tools?.map((tool) => ({ ...tool, strict: false })),
      // The provider keeps nothing, so reasoning travels with the conversation, encrypted.
      providerOptions: { openai: { store: false, promptCacheKey: cacheKey } },
    });
  },

  async gemini(call) {
    const google = libraries.google().createGoogleGenerativeAI(access(call));
    return google(call.endpoint.model).doStream(call.options);
  },

  async chat(call) {
    const { endpoint, options, cacheKey } = call;
    if (endpoint.provider === 'openai') {
      const openai = libraries.openai().createOpenAI(access(call));
      return openai.chat(endpoint.model).doStream(options);
    }
    const { createOpenAICompatible } = libraries.compatible();
    const server = createOpenAICompatible({ ...access(call), name: 'server', includeUsage: true });
    const isOpenRouter = endpoint.provider === 'openrouter';
    // Its other models cache unasked.
    const asksForCache = isOpenRouter && cacheKey && /^~?anthropic\//.test(endpoint.model);
    return server(endpoint.model).doStream({
      ...options,
      includeRawChunks: isOpenRouter,
      providerOptions: asksForCache ? { server: { cache_control: EPHEMERAL } } : undefined,
    });
  },

  ollama: ollamaChat,
};

function access({ endpoint, fetch }: ApiCall): {
  baseURL: string;
  apiKey?: string;
  fetch: ApiCall['fetch'];
} {
  return { baseURL: endpoint.baseUrl, apiKey: endpoint.key, fetch };
}

/**
 * Anthropic allows four marks. Ours end the system text, this request and the one before, which a
 * turn of many calls would put beyond the twenty blocks that the server looks back.
 */
function withCacheMarks(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const endOfLastRequest = prompt.findLastIndex(({ role }) => role === 'assistant') - 1;
  return prompt.map((message, at) =>
    message.role === 'system' || at === endOfLastRequest || at === prompt.length - 1
      ? { ...message, providerOptions: { anthropic: { cacheControl: EPHEMERAL } } }
      : message,
  );
}
