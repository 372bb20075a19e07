import type { PriceCalculationResult, Usage } from '@pydantic/genai-prices';
import { libraries } from '../libraries';
import type { ModelPrice } from '../settings';
import type { Endpoint } from './endpoint';
import type { Answer } from './turn';

const TOKENS_A_PRICE = 1_000_000;

/** The library's data ships with it: nothing is fetched. */
function lookUp(endpoint: Endpoint, usage: Usage): PriceCalculationResult {
  const { provider, model, baseUrl } = endpoint;
  if (provider === 'ollama') return null;
  const { calcPrice } = libraries.prices();
  // On a server of one's own, a well-known name says nothing about price or context.
  const seller =
    provider === 'openai-compatible' ? { providerApiUrl: baseUrl } : { providerId: provider };
  return calcPrice(usage, model.replace(/^models\//, ''), seller);
}

/** For a model that is newer than the library, the least that its family holds. */
export function catalogContext(endpoint: Endpoint): number | undefined {
  const { provider, model } = endpoint;
  const listed = lookUp(endpoint, {})?.model.context_window;
  if (listed) return listed;
  if (provider === 'anthropic' && model.startsWith('claude-')) return 200_000;
  if (provider === 'openai' && /^(o\d|gpt-(4o|4\.|4-turbo|[5-9]))/.test(model)) return 128_000;
  if (provider === 'google' && /^(models\/)?gemini-/.test(model)) return 1_000_000;
  return undefined;
}

export function costOfAnswer(
  { tokens, chargedUsd }: Answer,
  endpoint: Endpoint,
  price: ModelPrice | undefined,
): number | undefined {
  const { input, cacheRead, cacheWrite, output } = tokens;
  if (price) {
    const cached = cacheRead * (price.cachedInput ?? price.input);
    return ((input - cacheRead) * price.input + cached + output * price.output) / TOKENS_A_PRICE;
  }
  if (chargedUsd !== undefined && endpoint.provider === 'openrouter') return chargedUsd;
  const usage = {
    input_tokens: input,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    output_tokens: output,
  };
  return lookUp(endpoint, usage)?.total_price;
}
