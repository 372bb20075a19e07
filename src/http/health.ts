import { toProtocolError } from '../a2a';
import { errorResponse, isRead, jsonResponse, wrongMethod } from './responses';
import type { Site } from './site';

const NO_STORE = { 'cache-control': 'no-store' };

/** A path that ends in `/live` shows that the process answers; any other, that a task could run. */
export async function serveHealth(request: Request, { agent, logger }: Site): Promise<Response> {
  if (!isRead(request)) return wrongMethod('GET', 'HEAD');
  if (/\/live\/?$/.test(new URL(request.url).pathname)) {
    return jsonResponse({ status: 'ok' }, 200, NO_STORE);
  }
  try {
    const parts = await agent.health();
    const ready = Object.values(parts).every(({ ok, required }) => ok || !required);
    return jsonResponse(
      { status: ready ? 'ok' : 'unavailable', parts },
      ready ? 200 : 503,
      NO_STORE,
    );
  } catch (error) {
    return errorResponse(toProtocolError(error, logger), NO_STORE);
  }
}
