import {
  findDialect,
  isObject,
  WIRE_0_3_REST,
  parseRequestText,
  WIRE_1_0,
  ProtocolError,
  requestedDialect,
  ResultStream,
  toProtocolError,
  type Dialect,
} from '../a2a';
import type { JsonObject } from '../domain/json';
import { admit, confirmExtensions, versionOf } from './admission';
import { readJsonText } from './request-body';
import { headersFor, jsonResponse, noSuchRoute, statusBody, wrongMethod } from './responses';
import { REST_ROUTES, type RestRoute } from './rest-routes';
import type { Site } from './site';
import { sseResponse, streamReply } from './sse';

const A2A_JSON = 'application/a2a+json';
const MOST_SEGMENTS = 5;
const WIRES = { '1.0': WIRE_1_0, '0.3': WIRE_0_3_REST };

function errorBody(error: ProtocolError, dialect: Dialect): object {
  return dialect === '1.0' ? statusBody(error) : error.inDialect(dialect);
}

/** A2A 1.0 has a media type of its own. A client that speaks of plain JSON alone gets that. */
function contentTypeFor({ headers }: Request, dialect: Dialect): string {
  const named = `${headers.get('accept')} ${headers.get('content-type')}`.toLowerCase();
  const plain = named.includes('application/json') && !named.includes(A2A_JSON);
  return dialect === '0.3' || plain ? 'application/json' : A2A_JSON;
}

function requireVersion({ dialect }: RestRoute, version: string | undefined): void {
  if ((requestedDialect(version) ?? dialect) === dialect) return;
  throw new ProtocolError(
    'VERSION_NOT_SUPPORTED',
    `This route serves A2A ${dialect}. The routes of 0.3 lie under /v1, and those of 1.0 do not.`,
  );
}

function pathParams({ pattern }: RestRoute, path: string): JsonObject {
  try {
    const parts = Object.entries(pattern.exec(path)?.groups ?? {});
    return Object.fromEntries(parts.map(([name, value]) => [name, decodeURIComponent(value)]));
  } catch {
    throw new ProtocolError('INVALID_PARAMS', 'Invalid params: the path is not percent-encoded.');
  }
}

async function bodyOf(request: Request, { agent, settings }: Site): Promise<JsonObject> {
  const text = request.method === 'POST' ? await readJsonText(request, settings.maxBodyBytes) : '';
  if (text.trim() === '') return {};
  const body = parseRequestText(text, agent.services.settings.limits.maxJsonDepth);
  if (isObject(body)) return body;
  throw new ProtocolError('INVALID_PARAMS', 'Invalid params: the body must be a JSON object.');
}

async function serveRoute(
  route: RestRoute,
  path: string,
  request: Request,
  site: Site,
): Promise<Response> {
  const { dialect, method, params = (given) => given } = route;
  const contentType = { 'content-type': contentTypeFor(request, dialect) };
  try {
    const origin = await admit(request, site);
    requireVersion(route, origin.version);
    const query = Object.fromEntries(new URL(request.url).searchParams);
    const given = { ...query, ...(await bodyOf(request, site)), ...pathParams(route, path) };
    const result = await site.agent.call(method, params(given), origin, WIRES[dialect]);
    if (!(result instanceof ResultStream)) {
      return jsonResponse(route.result?.(result as JsonObject) ?? result, 200, contentType);
    }
    const framing = {
      result: (data: JsonObject) => ({ data }),
      error: (error: ProtocolError) => ({ name: 'error', data: errorBody(error, dialect) }),
    };
    return sseResponse(streamReply(result, framing, request, site));
  } catch (thrown) {
    const error = toProtocolError(thrown, site.logger);
    const headers = { ...headersFor(error), ...contentType };
    return jsonResponse(errorBody(error, dialect), error.httpStatus, headers);
  }
}

/** Where the REST routes are mounted, told from the route that the request's path ends in. */
export function findRestBasePath(request: Request): string | undefined {
  const segments = new URL(request.url).pathname.split('/').filter(Boolean);
  // Only its version says whether a request for /v1/tasks is for 0.3, or for 1.0 mounted at /v1.
  const skipped = findDialect(versionOf(request)) === '1.0' ? '0.3' : undefined;
  for (let at = Math.max(0, segments.length - MOST_SEGMENTS); at < segments.length; at++) {
    const path = `/${segments.slice(at).join('/')}`;
    if (REST_ROUTES.some(({ dialect, pattern }) => dialect !== skipped && pattern.test(path))) {
      return segments.slice(0, at).join('/');
    }
  }
  return undefined;
}

export async function serveRest(request: Request, site: Site): Promise<Response> {
  const path = site.pathOf(request) ?? '';
  const routes = REST_ROUTES.filter(({ pattern }) => pattern.test(path));
  if (routes.length === 0) return noSuchRoute();
  const route = routes.find(({ verbs }) => verbs.includes(request.method));
  if (!route) return wrongMethod(...new Set(routes.flatMap(({ verbs }) => verbs)));
  return confirmExtensions(request, await serveRoute(route, path, request, site));
}
