import type { UnderlyingSource } from 'node:stream/web';
import { toProtocolError, type ProtocolError, type ResultStream } from '../a2a';
import type { JsonObject } from '../domain/json';
import type { RequestHead } from './incoming';
import type { Site } from './site';

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};
const PING = ': ping\n\n';
const encoder = new TextEncoder();

export interface SseEvent {
  name?: string;
  data: unknown;
}

/** How a binding writes results and errors as events. */
export interface SseFraming {
  result(result: JsonObject): SseEvent;
  error(error: ProtocolError): SseEvent;
}

function textOf({ name, data }: SseEvent, id?: number): string {
  const idLine = id === undefined ? '' : `id: ${id}\n`;
  return `${idLine}${name ? `event: ${name}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
}

export function loneEventResponse(event: SseEvent): Response {
  return new Response(textOf(event), { headers: HEADERS });
}

/** Reads an event only when the client has taken the last, so one that stalls holds no backlog. */
export function sseResponse(
  stream: ResultStream,
  framing: SseFraming,
  request: RequestHead,
  { settings, logger }: Site,
): Response {
  const results = stream.results[Symbol.asyncIterator]();
  let pings: NodeJS.Timeout | undefined;
  let canceled = false;
  const stopPings = (): void => clearInterval(pings);

  const source: UnderlyingSource<Uint8Array> = {
    start(controller: ReadableStreamDefaultController<Uint8Array>) {
      const ping = (): void => {
        if (controller.desiredSize === 0) controller.enqueue(encoder.encode(PING));
      };
      // A resumed stream may have no event yet, and hosts send headers with the first bytes.
      if (request.headers.has('last-event-id')) ping();
      if (request.signal.aborted) return;
      pings = setInterval(ping, settings.pingIntervalMs).unref();
      request.signal.addEventListener('abort', stopPings, { once: true });
    },
    async pull(controller: ReadableStreamDefaultController<Uint8Array>) {
      let last: string | undefined;
      try {
        const next = await results.next();
        if (canceled) return;
        if (!next.done) {
          const { id, result } = next.value;
          controller.enqueue(encoder.encode(textOf(framing.result(result), id)));
          pings?.refresh();
          return;
        }
      } catch (error) {
        last = textOf(framing.error(toProtocolError(error, logger)));
      }
      stopPings();
      stream.close();
      if (canceled) return;
      if (last) controller.enqueue(encoder.encode(last));
      controller.close();
    },
    async cancel() {
      canceled = true;
      stopPings();
      stream.close();
      await results.return?.();
    },
  };
  return new Response(new ReadableStream(source, { highWaterMark: 0 }), { headers: HEADERS });
}
