import type { LanguageModel } from 'ai' with { 'resolution-mode': 'import' };
import type { Endpoint } from './endpoint';

export async function languageModel(
  endpoint: Endpoint,
  send: typeof fetch,
): Promise<LanguageModel> {
  const options = { baseURL: endpoint.baseUrl, apiKey: endpoint.key, fetch: send };
  switch (endpoint.provider) {
    case 'anthropic':
      return (await import('@ai-sdk/anthropic')).createAnthropic(options)(endpoint.model);
    case 'openai':
      // Chat Completions, because every gateway in front of OpenAI speaks it.
      return (await import('@ai-sdk/openai')).createOpenAI(options).chat(endpoint.model);
    case 'ollama':
    case 'openai-compatible': {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return createOpenAICompatible({ ...options, name: 'server', includeUsage: true })(
        endpoint.model,
      );
    }
  }
}
