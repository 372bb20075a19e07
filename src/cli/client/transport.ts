import { request as httpRequest, type IncomingMessage } from 'node:http';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { messageOf, systemCodeOf, UsageError } from '../failures';

/** The server pings its streams, so this much silence means a dead connection. */
export const STREAM_SILENCE_MS = 60_000;
const CALL_SILENCE_MS = 60_000;
/** The server's code for a dependency that is down. */
export const UNAVAILABLE = -32050;
const BUSY_STATUSES = [429, 502, 503, 504];

export interface ClientCall {
  method: string;
  params: object;
  lastEventId?: string;
  /** The answer waits for a model, so it may take any time. */
  isSlow?: boolean;
  signal?: AbortSignal;
}

export interface ServerAddress {
  url: string;
  apiKey?: string;
}

/** The server answered with a JSON-RPC error. */
export class RpcError extends Error {
  override readonly name = 'RpcError';

  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** The server, or a proxy before it, refused the request for its size. */
export class TooLargeError extends UsageError {}

/** No answer came, or the answer was to try later. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';

  constructor(
    message: string,
    readonly mayHaveArrived: boolean,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

interface RpcFailure {
  code: number;
  message: string;
  data?: unknown;
}

export async function callOnce<Result>(target: ServerAddress, call: ClientCall): Promise<Result> {
  const response = await post(target, call, call.isSlow ? 0 : CALL_SILENCE_MS);
  return readAnswer(target, response);
}

export async function* streamOnce<Result>(
  target: ServerAddress,
  call: ClientCall,
  onOpen: () => void,
): AsyncGenerator<{ id?: string; result: Result }> {
  const response = await post(target, call, STREAM_SILENCE_MS);
  if (!response.headers['content-type']?.startsWith('text/event-stream')) {
    yield { result: await readAnswer(target, response) };
    return;
  }
  onOpen();
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  for await (const text of textChunks(target, response)) {
    parser.feed(text);
    for (const { id, data } of events.splice(0)) yield { id, result: resultOf(target, data) };
  }
}

function post(
  target: ServerAddress,
  call: ClientCall,
  silenceMs: number,
): Promise<IncomingMessage> {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: call.method, params: call.params });
  return postText(
    target,
    body,
    silenceMs,
    {
      'A2A-Version': '1.0',
      ...(call.lastEventId !== undefined && { 'Last-Event-ID': call.lastEventId }),
    },
    call.signal,
  );
}

export async function postText(
  target: ServerAddress,
  body: string | Buffer,
  silenceMs: number,
  ownHeaders: Record<string, string> = {},
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const send = target.url.startsWith('https:') ? (await import('node:https')).request : httpRequest;
  const headers = {
    'Content-Type': 'application/json',
    Accept: 'application/json, text/event-stream',
    // A server that is told to close does so as it refuses a large body, and its reason is lost.
    Connection: 'keep-alive',
    ...(target.apiKey && { Authorization: `Bearer ${target.apiKey}` }),
    ...ownHeaders,
  };
  return new Promise((resolve, reject) => {
    const options = { method: 'POST', headers, agent: false, timeout: silenceMs, signal };
    const request = send(target.url, options, resolve);
    request.on('timeout', () => request.destroy(new Error('it stopped answering')));
    request.on('error', (error) => reject(connectionError(target, error)));
    request.end(body);
  });
}

export async function* textChunks(
  target: ServerAddress,
  response: IncomingMessage,
): AsyncGenerator<string> {
  try {
    yield* response.setEncoding('utf8') as AsyncIterable<string>;
  } catch (error) {
    throw connectionError(target, error);
  }
}

async function readAnswer<Result>(
  target: ServerAddress,
  response: IncomingMessage,
): Promise<Result> {
  let text = '';
  for await (const chunk of textChunks(target, response)) text += chunk;
  const { statusCode: status = 0, headers } = response;
  if (status === 401) {
    throw new Error(
      target.apiKey
        ? `${target.url} refused the key. Check --key or SPARC_API_KEY.`
        : `${target.url} needs a key. Give one with --key or SPARC_API_KEY.`,
    );
  }
  if (status === 413) {
    const said = envelopeOf(text)?.error?.message;
    throw new TooLargeError(said ?? `The request is too large for ${target.url} (HTTP 413).`);
  }
  if (BUSY_STATUSES.includes(status) && !envelopeOf(text)?.error?.code) {
    const retryAfterMs = (Number(headers['retry-after']) || 0) * 1000;
    throw new ConnectionError(
      `${target.url} is not ready: HTTP ${status}.`,
      status > 429,
      retryAfterMs,
    );
  }
  // Following a redirect would hand the key to whichever host it names.
  if (status >= 300 && status < 400 && headers.location) {
    throw new Error(`${target.url} redirects to ${headers.location}. Give that address as --url.`);
  }
  return resultOf(target, text, status);
}

function resultOf<Result>(target: ServerAddress, text: string, status = 200): Result {
  const envelope = envelopeOf(text);
  if (envelope?.error?.code === UNAVAILABLE)
    throw new ConnectionError(envelope.error.message, true);
  if (envelope?.error?.message) throw new RpcError(envelope.error.code, describe(envelope.error));
  if (envelope?.result) return envelope.result as Result;
  throw new Error(`${target.url} did not answer as an A2A agent (HTTP ${status}). Check the URL.`);
}

function envelopeOf(text: string): { result?: unknown; error?: RpcFailure } | undefined {
  try {
    return JSON.parse(text) as ReturnType<typeof envelopeOf>;
  } catch {
    return undefined;
  }
}

/** The message, and each field that a `google.rpc.BadRequest` detail adds to it. */
function describe({ message, data }: RpcFailure): string {
  type Detail = { fieldViolations?: { field: string; description: string }[] } | null;
  const violations = (Array.isArray(data) ? (data as Detail[]) : [])
    .flatMap((detail) => detail?.fieldViolations ?? [])
    .filter(({ description }) => !message.includes(description))
    .map(({ field, description }) => `  ${field}: ${description}`);
  return [message, ...violations].join('\n');
}

function connectionError(target: ServerAddress, error: unknown): ConnectionError {
  const code = systemCodeOf(error);
  const neverConnected: Record<string, string> = {
    ECONNREFUSED: 'nothing is listening there',
    ENOTFOUND: 'its host name is unknown',
    EAI_AGAIN: 'its host name could not be looked up',
  };
  const reason = neverConnected[code ?? ''];
  const cause = reason ?? (code === 'ECONNRESET' ? 'the connection was cut' : messageOf(error));
  return new ConnectionError(`Cannot reach ${target.url}: ${cause}.`, reason === undefined);
}
