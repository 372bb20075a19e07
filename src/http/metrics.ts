import { toProtocolError } from '../a2a';
import { admit } from './admission';
import { errorResponse, isRead, noSuchRoute, wrongMethod } from './responses';
import type { Site } from './site';

const HEADERS = {
  'content-type': 'text/plain; version=0.0.4; charset=utf-8',
  'cache-control': 'no-store',
};

/** Prometheus's text format, for anyone who may call the agent. */
export async function serveMetrics(request: Request, site: Site): Promise<Response> {
  if (!site.metrics) return noSuchRoute();
  if (!isRead(request)) return wrongMethod('GET', 'HEAD');
  try {
    await admit(request, site);
    return new Response(await site.metrics(), { headers: HEADERS });
  } catch (error) {
    return errorResponse(toProtocolError(error, site.logger));
  }
}
