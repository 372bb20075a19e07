import type { Dispatcher } from 'undici';
import { ModelBusyError, PermanentError } from '../../domain/errors';
import { libraries } from '../libraries';
import { retryAfterMs } from '../retry-after';

export interface Hub {
  endpoint: string;
  token?: string;
}

export interface HubFile {
  repo: string;
  file: string;
}

export interface HubResponse {
  status: number;
  body: Dispatcher.ResponseData['body'];
  header(name: string): string | undefined;
  /** The hub's own ETag. That of a storage host behind a redirect is no hash of the file. */
  etag?: string;
}

/** The hub answered 403 or 404 for a file. */
export class HubRefusal extends PermanentError {
  constructor(
    { repo, file }: HubFile,
    readonly status: number,
  ) {
    super(
      `The model hub answered ${status} for ${repo}/${file}. ` +
        'Check SPARC_MODEL and HF_ENDPOINT; a private or gated model needs HF_TOKEN.',
    );
  }
}

const MAX_REDIRECTS = 5;
const SILENCE_MS = 60_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

let dispatcher: Dispatcher | undefined;

/** GETs a file from byte `offset` on. Redirects are followed here, so the token stays with the hub. */
export async function requestHubFile(
  hub: Hub,
  target: HubFile,
  offset: number,
  signal: AbortSignal,
): Promise<HubResponse> {
  const { request, EnvHttpProxyAgent } = libraries.undici();
  dispatcher ??= new EnvHttpProxyAgent();
  let url = fileUrl(hub, target);
  const hubOrigin = url.origin;
  let etag: string | undefined;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const atHub = url.origin === hubOrigin;
    const { statusCode, headers, body } = await request(url, {
      dispatcher,
      signal,
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
      headers: {
        'user-agent': 'durable-sparc',
        'accept-encoding': 'identity',
        ...(offset > 0 && { range: `bytes=${offset}-` }),
        ...(atHub && hub.token && { authorization: `Bearer ${hub.token}` }),
      },
    });
    const header = (name: string): string | undefined => [headers[name]].flat()[0];
    if (atHub) etag ??= header('x-linked-etag');
    if (statusCode === 200 || statusCode === 206 || (statusCode === 416 && offset > 0)) {
      if (atHub) etag ??= header('etag');
      return { status: statusCode, body, header, etag: etag?.replace(/^W\/|"/g, '') };
    }
    await body.dump();
    const location = header('location');
    if (!REDIRECTS.has(statusCode) || !location) {
      const retryAfter = header('retry-after');
      if (atHub) throw statusError(target, statusCode, retryAfter);
      // The hub has agreed. A signed link expires, and a firewall may block the host that it names.
      throw new ModelBusyError(
        `The model hub sent the download of ${target.repo}/${target.file} to ${url.host}, which ` +
          `answered ${statusCode}. If this goes on, let that host through your proxy or firewall.`,
        retryAfterMs(retryAfter),
      );
    }
    url = new URL(location, url);
  }
  throw new PermanentError('The model hub redirects in a circle. Check HF_ENDPOINT.');
}

function fileUrl(hub: Hub, { repo, file }: HubFile): URL {
  const address = `${hub.endpoint}/${repo}/resolve/main/${file}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new PermanentError('HF_ENDPOINT takes a URL that starts with http:// or https://.');
}

function statusError(target: HubFile, status: number, retryAfter: string | undefined): Error {
  if (status === 403 || status === 404) return new HubRefusal(target, status);
  const answer = `The model hub answered ${status} for ${target.repo}/${target.file}.`;
  if (status === 408 || status === 429 || status >= 500) {
    return new ModelBusyError(answer, retryAfterMs(retryAfter));
  }
  return new PermanentError(`${answer} Check SPARC_MODEL, HF_TOKEN and HF_ENDPOINT.`);
}
