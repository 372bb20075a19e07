import type { HostedName } from '../model-name';

const UNKNOWN_CONTEXT = 8192;

/** The least that any model of the family holds. */
export function contextSizeOf({ provider, model }: HostedName): number {
  if (provider === 'anthropic' && model.startsWith('claude-')) return 200_000;
  if (provider === 'openai' && /^(o\d|gpt-(4o|4\.|4-turbo|[5-9]))/.test(model)) return 128_000;
  return UNKNOWN_CONTEXT;
}
