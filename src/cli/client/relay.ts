import { createParser } from 'eventsource-parser';
import type { JsonRpcErrorObject } from '../../jsonrpc';
import { postText, RpcError, STREAM_SILENCE_MS, textChunks, type ServerAddress } from './transport';

interface Envelope {
  jsonrpc?: unknown;
  id?: unknown;
  error?: JsonRpcErrorObject;
}

function responseIn(text: string): Envelope | undefined {
  try {
    const body = JSON.parse(text) as Envelope | null;
    return body && (Array.isArray(body) || body.jsonrpc === '2.0') ? body : undefined;
  } catch {
    return undefined;
  }
}

/** Sends a JSON-RPC text as it is, and gives the server's responses as they are. */
export async function* relay(target: ServerAddress, text: Buffer): AsyncIterable<unknown> {
  const response = await postText(target, text, 0);
  const { statusCode: status = 0, headers } = response;
  const notAnAgent = (): Error =>
    new Error(`${target.url} did not answer as an A2A agent (HTTP ${status}). Check the URL.`);
  const texts: string[] = [];

  if (headers['content-type']?.startsWith('text/event-stream')) {
    response.setTimeout(STREAM_SILENCE_MS, () => response.destroy(new Error('it went silent')));
    const parser = createParser({ onEvent: ({ data }) => texts.push(data) });
    for await (const chunk of textChunks(target, response)) {
      parser.feed(chunk);
      for (const event of texts.splice(0).map(responseIn)) {
        if (!event) throw notAnAgent();
        yield event;
      }
    }
    return;
  }

  for await (const chunk of textChunks(target, response)) texts.push(chunk);
  if (status === 204) return;
  const body = responseIn(texts.join(''));
  if (!body) throw notAnAgent();
  // A refusal that came before the body was read has no id, and a line's answer needs one.
  if (status >= 400 && body.id === null && body.error) {
    throw new RpcError(body.error.code, body.error.message);
  }
  yield body;
}
