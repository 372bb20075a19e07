import type { PartHealth } from '../../domain/ports/health';
import { formatModelName } from '../model-name';
import type { Connections } from './connections';
import type { Endpoint } from './endpoint';
import { classifyFailure } from './provider-failure';

const PROBE_MS = 3000;

/** Asks for the list of models, which is free. A server need not have one. */
export async function probe(endpoint: Endpoint, connections: Connections): Promise<PartHealth> {
  const failed = (error: unknown): PartHealth => ({
    ok: false,
    detail: classifyFailure(error, endpoint).message,
  });
  try {
    const response = await connections.fetch(`${endpoint.baseUrl}/models`, {
      headers: keyHeaders(endpoint),
      signal: AbortSignal.timeout(PROBE_MS),
    });
    const { status, statusText } = response;
    if (endpoint.provider === 'ollama' && response.ok) {
      if (!isListed(endpoint.model, await response.json())) {
        return failed({ statusCode: 404, message: 'it is not in the list' });
      }
    } else {
      await response.body?.cancel();
    }
    if (status === 401 || status > 501) return failed({ statusCode: status, message: statusText });
    const host = new URL(endpoint.baseUrl).host;
    return { ok: true, detail: `${formatModelName(endpoint)} at ${host}` };
  } catch (error) {
    return failed(error);
  }
}

function keyHeaders({ provider, key }: Endpoint): Record<string, string> {
  if (!key) return {};
  return provider === 'anthropic'
    ? { 'x-api-key': key, 'anthropic-version': '2023-06-01' }
    : { authorization: `Bearer ${key}` };
}

function isListed(model: string, list: unknown): boolean {
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  const { data } = list as { data?: { id: string }[] | null };
  return data?.some(({ id }) => names.includes(id.toLowerCase())) ?? false;
}
