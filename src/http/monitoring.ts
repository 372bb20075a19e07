import { toProtocolError } from '../a2a';
import { admit, isInsider } from './admission';
import { errorResponse, isRead, jsonResponse, noSuchRoute, wrongMethod } from './responses';
import type { Site } from './site';

const NO_STORE = { 'cache-control': 'no-store' };
const METRICS_HEADERS = { 'content-type': 'text/plain; version=0.0.4; charset=utf-8', ...NO_STORE };

/** A path that ends in `/live` shows that the process answers; any other, that a task could run. */
export async function serveHealth(request: Request, site: Site): Promise<Response> {
  if (!isRead(request)) return wrongMethod('GET', 'HEAD');
  if (/\/live\/?$/.test(new URL(request.url).pathname)) {
    return jsonResponse({ status: 'ok' }, 200, NO_STORE);
  }
  try {
    const parts = await site.agent.health();
    const ready = Object.values(parts).every(({ ok, required }) => ok || !required);
    // The details name versions and internal addresses.
    const bare = Object.entries(parts).map(
      ([name, { ok, required }]) => [name, { ok, required }] as const,
    );
    const shown = (await isInsider(request, site)) ? parts : Object.fromEntries(bare);
    return jsonResponse(
      { status: ready ? 'ok' : 'unavailable', parts: shown },
      ready ? 200 : 503,
      NO_STORE,
    );
  } catch (error) {
    return errorResponse(toProtocolError(error, site.logger), NO_STORE);
  }
}

/** Prometheus's text format, for anyone who may call the agent. */
export async function serveMetrics(request: Request, site: Site): Promise<Response> {
  if (!site.metrics) return noSuchRoute();
  if (!isRead(request)) return wrongMethod('GET', 'HEAD');
  try {
    await admit(request, site);
    return new Response(await site.metrics(), { headers: METRICS_HEADERS });
  } catch (error) {
    return errorResponse(toProtocolError(error, site.logger));
  }
}
