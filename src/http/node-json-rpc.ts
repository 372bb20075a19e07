import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Agent } from '../a2a';
import { endResponse } from './end-response';
import type { PlainRequest } from './incoming';
import { answerJsonRpc, serveJsonRpc } from './json-rpc';
import {
  type BridgeOptions,
  drained,
  handleNodeRequest,
  headersOf,
  isUnread,
  refuseMalformed,
  urlOf,
} from './node-bridge';
import type { HttpOptions, HostRequest } from './options';
import { rememberConnection } from './peer';
import { cutOff, refuseDeclaredSize, tooLarge } from './request-body';
import { Site } from './site';
import type { SseEvents } from './sse';

export type NodeJsonRpcHandler = (
  req: IncomingMessage,
  res: ServerResponse,
  options?: BridgeOptions & HostRequest,
) => Promise<void>;

/** Answers as `createJsonRpcHandler` does, from Node's own request and without web streams. */
export function createNodeJsonRpcHandler(
  agent: Agent,
  httpOptions: HttpOptions = {},
): NodeJsonRpcHandler {
  const root = new Site(agent, httpOptions);
  return async (req, res, options = {}) => {
    const site = root.at(options);
    // A host's `userBuilder` may want the whole request, such as to check a signature of its body.
    if (req.method !== 'POST' || httpOptions.userBuilder || !isUnread(req)) {
      return handleNodeRequest((request) => serveJsonRpc(request, site), req, res, options);
    }
    let request: PlainRequest;
    try {
      request = plainRequestOf(req, res, urlOf(req, options.url));
    } catch {
      return refuseMalformed(res);
    }
    rememberConnection(request, req.socket);
    const reply = await answerJsonRpc(request, (max) => readBytes(req, request, max), site);
    res.statusCode = reply.status;
    for (const [name, value] of Object.entries(reply.headers)) res.setHeader(name, value);
    if ('events' in reply) await sendEvents(reply.events, res);
    else endResponse(res, reply.text);
  };
}

/** Goes only as fast as the client reads, and frees the stream when the client goes away. */
async function sendEvents(events: SseEvents, res: ServerResponse): Promise<void> {
  const cancel = (): void => void events.cancel().catch(() => undefined);
  if (res.destroyed) return cancel();
  res.once('close', cancel).flushHeaders();
  events.keepAlive((ping) => res.writableNeedDrain || res.write(ping));
  for (let text = await events.next(); text !== undefined; text = await events.next()) {
    const hasRoom = res.write(text);
    // Left to itself, Node sends nothing until every stream of the task has had its turn.
    res.socket?.uncork();
    if (!hasRoom && !res.destroyed) await drained(res);
  }
  res.off('close', cancel).end();
}

function plainRequestOf(req: IncomingMessage, res: ServerResponse, url: string): PlainRequest {
  const disconnect = new AbortController();
  const onClose = (): void => {
    if (!res.writableFinished) disconnect.abort();
  };
  if (res.destroyed) onClose();
  else res.once('close', onClose);
  const get = (name: string): string | null => req.headers[name.toLowerCase()]?.toString() ?? null;
  return {
    url,
    headers: { get, has: (name) => get(name) !== null },
    signal: disconnect.signal,
    toWeb: () => new Request(url, { method: req.method, headers: headersOf(req) }),
  };
}

function readBytes(req: IncomingMessage, head: PlainRequest, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    refuseDeclaredSize(head, maxBytes);
    if (req.destroyed) throw cutOff();
    let chunks: Buffer[] = [];
    let size = 0;
    const onData = (chunk: Buffer): void => {
      size += chunk.length;
      if (size <= maxBytes) return void chunks.push(chunk);
      chunks = [];
      req.off('data', onData);
      reject(tooLarge(maxBytes));
    };
    req.on('data', onData).once('end', () => resolve(Buffer.concat(chunks.splice(0))));
    req.once('close', () => {
      if (!req.readableEnded) reject(cutOff());
    });
    // The host may have paused it.
    req.resume();
  });
}
