import { lookup } from 'node:dns/promises';
import { Agent as HttpAgent, request, type IncomingMessage, type RequestOptions } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import type { LookupFunction } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { PermanentError } from '../domain/errors';
import type { PostResult, WebhookSender } from '../domain/ports/webhooks';
import { AddressGuard, type Resolver } from './address-guard';
import { credentialHeaders } from './credentials';

export interface WebhookSenderOptions {
  /** The only hosts that may be called. Without any, all public addresses may. */
  allow?: string[];
  resolver?: Resolver;
  /** For one POST, from the lookup to the reply. Default 10,000. */
  timeoutMs?: number;
}

export const POST_TIMEOUT_MS = 10_000;
const CHECK_LOOKUP_MS = 2000;
const IDLE_SOCKET_MS = 4000;
const MAX_REPLY_BYTES = 64 * 1024;
/** These blame the body, so the same body would only get them again. */
const REFUSALS = [400, 413, 415, 422];

export function createWebhookSender(options: WebhookSenderOptions = {}): WebhookSender {
  const { allow = [], resolver = (host) => lookup(host, { all: true }) } = options;
  const timeoutMs = options.timeoutMs ?? POST_TIMEOUT_MS;
  const guard = new AddressGuard(allow, resolver);
  const pooling = { keepAlive: true, timeout: IDLE_SOCKET_MS, lookup: lookupThrough(guard) };
  const agents = { http: new HttpAgent(pooling), https: new HttpsAgent(pooling) };

  return {
    async check(text, credentials = {}) {
      const url = guard.admit(text);
      credentialHeaders(url, credentials);
      if (!guard.needsLookup(url)) return;
      // A name that does not resolve now may do so later, and each connection is judged anyway.
      const verdict = guard.resolve(url.hostname).catch((error: unknown) => {
        if (error instanceof PermanentError) throw error;
      });
      await Promise.race([verdict, sleep(CHECK_LOOKUP_MS, undefined, { ref: false })]);
    },

    async post(config, { contentType, body }, seq, signal) {
      const timeout = AbortSignal.timeout(timeoutMs);
      try {
        const url = guard.admit(config.url);
        const headers = {
          ...credentialHeaders(url, config),
          'Content-Type': contentType,
          'User-Agent': 'durable-sparc',
          'X-Sparc-Event-Id': String(seq),
        };
        url.username = url.password = '';
        const agent = url.protocol === 'https:' ? agents.https : agents.http;
        const stop = signal ? AbortSignal.any([signal, timeout]) : timeout;
        return resultOf(await send(url, { method: 'POST', agent, headers, signal: stop }, body));
      } catch (error) {
        signal?.throwIfAborted();
        const reason = timeout.aborted ? `No reply within ${timeoutMs} ms.` : reasonOf(error);
        return { outcome: 'failed', reason };
      }
    },

    close() {
      agents.http.destroy();
      agents.https.destroy();
    },
  };
}

/** The socket connects to the very addresses that were judged, so DNS cannot change them between. */
function lookupThrough(guard: AddressGuard): LookupFunction {
  return (host, { all }, done) => {
    guard.resolve(host).then(
      (addresses) => {
        const [first] = addresses;
        if (!first) done(Object.assign(new Error('No address.'), { code: 'ENOTFOUND' }), []);
        else if (all) done(null, addresses);
        else done(null, first.address, first.family);
      },
      (error: Error) => done(error, []),
    );
  };
}

/** Node's client follows no redirect. The reply's body is read only to free the connection. */
function send(url: URL, options: RequestOptions, body: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let replied = false;
    const outgoing = request(url, options, (reply) => {
      replied = true;
      let bytes = 0;
      reply.on('data', (chunk: Buffer) => {
        if ((bytes += chunk.length) > MAX_REPLY_BYTES) reply.destroy();
      });
      reply.on('close', () => resolve(reply));
    });
    outgoing.on('error', (error) => replied || reject(error));
    outgoing.on('close', () => replied || reject(new Error('Closed without a reply.')));
    outgoing.end(body);
  });
}

function resultOf({ statusCode: status = 0, headers }: IncomingMessage): PostResult {
  if (status >= 200 && status < 300) return { outcome: 'delivered' };
  const hint = status >= 300 && status < 400 ? ' Redirects are not followed.' : '';
  const reason = `The receiver answered HTTP ${status}.${hint}`;
  if (REFUSALS.includes(status)) return { outcome: 'refused', reason };
  const wait = headers['retry-after'] ?? '';
  const retryAfterMs = /^\d{1,9}$/.test(wait) ? Number(wait) * 1000 : Date.parse(wait) - Date.now();
  return { outcome: 'failed', reason, ...(retryAfterMs > 0 && { retryAfterMs }) };
}

// A network error's message names the host, so only its code is kept.
function reasonOf(error: unknown): string {
  if (error instanceof PermanentError) return error.message;
  return `The receiver could not be reached (${(error as NodeJS.ErrnoException).code ?? 'no reply'}).`;
}
