import { PermanentError } from '../../domain/errors';
import type { HostedName, Provider } from '../model-name';
import type { ModelSettings, ProviderAccess } from '../settings';

export interface Endpoint extends HostedName {
  baseUrl: string;
  key?: string;
  /** The settings to name in a cure. */
  urlVariable: string;
  keyVariable: string;
}

const PROVIDERS = {
  anthropic: { urlVariable: 'ANTHROPIC_BASE_URL', keyVariable: 'ANTHROPIC_API_KEY' },
  openai: { urlVariable: 'OPENAI_BASE_URL', keyVariable: 'OPENAI_API_KEY' },
  ollama: { urlVariable: 'OLLAMA_HOST', keyVariable: 'OLLAMA_API_KEY' },
  'openai-compatible': { urlVariable: 'SPARC_MODEL_URL', keyVariable: 'SPARC_MODEL_KEY' },
};

/** Finds a hosted model's address and key, or says which setting is missing or malformed. */
export function resolveEndpoint(name: HostedName, settings: ModelSettings): Endpoint {
  const { provider } = name;
  const { urlVariable, keyVariable } = PROVIDERS[provider];
  const access: ProviderAccess | undefined =
    provider === 'openai-compatible'
      ? { baseUrl: settings.url, key: settings.key }
      : settings[provider];

  const key = access?.key?.trim() || undefined;
  if (!key && (provider === 'anthropic' || provider === 'openai')) {
    throw new PermanentError(`Set ${keyVariable} to use ${provider}:${name.model}.`);
  }
  if (key && !/^[ -~]+$/.test(key)) {
    throw new PermanentError(`${keyVariable} holds a character that no key has. Paste it again.`);
  }

  const address = withDefaults(provider, access?.baseUrl?.trim() || undefined);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new PermanentError(
      `Set ${urlVariable} to the model server's base URL, such as http://localhost:8000/v1. ` +
        `A key goes in ${keyVariable}, not in the URL.`,
    );
  }
  const path = url.pathname.replace(/\/$/, '');
  // The makers' own tools take these two addresses without the version.
  const lacksVersion = (provider === 'anthropic' || provider === 'ollama') && !path.endsWith('/v1');
  const baseUrl = `${url.origin}${path}${lacksVersion ? '/v1' : ''}`;
  return { ...name, baseUrl, key, urlVariable, keyVariable };
}

function withDefaults(provider: Provider, address: string | undefined): string {
  switch (provider) {
    case 'anthropic':
      return address ?? 'https://api.anthropic.com';
    case 'openai':
      return address ?? 'https://api.openai.com/v1';
    case 'ollama':
      return ollamaUrl(address ?? '');
    case 'openai-compatible':
      return address ?? '';
  }
}

/** `OLLAMA_HOST` is also the server's listening address, so it may lack any of its parts. */
function ollamaUrl(address: string): string {
  if (address.includes('://')) return address;
  const [, host = '', port = ':11434', path = ''] =
    /^(\[[^\]]*\]|[^:/]*)(:\d+)?(.*)$/s.exec(address) ?? [];
  return `http://${host === '' || host === '0.0.0.0' ? '127.0.0.1' : host}${port}${path}`;
}
