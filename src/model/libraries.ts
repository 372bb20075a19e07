/* eslint-disable @typescript-eslint/no-require-imports */
import type * as Anthropic from '@ai-sdk/anthropic';
import type * as Google from '@ai-sdk/google';
import type * as OpenAi from '@ai-sdk/openai';
import type * as Compatible from '@ai-sdk/openai-compatible';
import type * as Prices from '@pydantic/genai-prices';
import type * as Undici from 'undici';

/**
 * The large libraries, each loaded at its first use. Not by `import()`, which would load zod a
 * second time and miss the compile cache.
 */
export const libraries = {
  anthropic: () => require('@ai-sdk/anthropic') as typeof Anthropic,
  google: () => require('@ai-sdk/google') as typeof Google,
  openai: () => require('@ai-sdk/openai') as typeof OpenAi,
  compatible: () => require('@ai-sdk/openai-compatible') as typeof Compatible,
  prices: () => require('@pydantic/genai-prices') as typeof Prices,
  undici: () => require('undici') as typeof Undici,
};
