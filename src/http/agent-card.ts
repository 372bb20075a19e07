import { digestOf, findDialect, toProtocolError } from '../a2a';
import { admit, versionOf } from './admission';
import { errorResponse, isRead, jsonResponse, noSuchRoute, wrongMethod } from './responses';
import type { Site } from './site';

const MAX_AGE_SECONDS = 300;
/** The agent's own card changes only with a restart. A provider's is told apart by its ETag. */
const STARTED = new Date().toUTCString();

/** The public card, in the form of the version that the request names. */
export async function serveCard(request: Request, site: Site): Promise<Response> {
  if (!isRead(request)) return wrongMethod('GET', 'HEAD');
  try {
    const form = findDialect(versionOf(request)) === '1.0' ? '1.0' : '0.3';
    const card = await site.card(request, form);
    const etag = `"${digestOf(card).slice(0, 32)}"`;
    const headers = {
      etag,
      'last-modified': STARTED,
      'cache-control': `max-age=${MAX_AGE_SECONDS}`,
      vary: 'A2A-Version',
    };
    return request.headers.get('if-none-match')?.includes(etag)
      ? new Response(null, { status: 304, headers })
      : jsonResponse(card, 200, headers);
  } catch (error) {
    return errorResponse(toProtocolError(error, site.logger));
  }
}

/** A2A 0.2 fetches the extended card from a path of its own. */
export async function serveExtendedCardV02(request: Request, site: Site): Promise<Response> {
  if (!site.userBuilder) return noSuchRoute();
  if (!isRead(request)) return wrongMethod('GET', 'HEAD');
  try {
    const { caller } = await admit(request, site);
    return jsonResponse(await site.card(request, '0.3', caller));
  } catch (error) {
    return errorResponse(toProtocolError(error, site.logger));
  }
}
