import { ProtocolError } from '../a2a';
import { decodeText, NOT_TEXT } from '../domain/text-decoding';
import type { RequestHead } from './incoming';

const JSON_TYPE = /^application\/(?:[\w.-]+\+)?json\s*(?:;|$)/i;

export function tooLarge(maxBytes: number): ProtocolError {
  return new ProtocolError(
    'INVALID_REQUEST',
    `The request body is too large: the size limit is ${maxBytes} bytes (SPARC_MAX_BODY_BYTES).`,
    { httpStatus: 413, metadata: { limit: 'maxBodyBytes' } },
  );
}

export function cutOff(): ProtocolError {
  return new ProtocolError('INVALID_REQUEST', 'The request body was cut off. Send it again.');
}

export function refuseDeclaredSize({ headers }: RequestHead, maxBytes: number): void {
  if (Number(headers.get('content-length')) > maxBytes) throw tooLarge(maxBytes);
}

export async function readBytes(request: Request, maxBytes: number): Promise<Buffer> {
  refuseDeclaredSize(request, maxBytes);
  if (request.bodyUsed) {
    throw new Error(
      "The host read the request's body before the agent could. Turn its parser off for the agent's routes.",
    );
  }
  const reader = (request.body as ReadableStream<Uint8Array> | null)?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  while (reader) {
    const { done, value } = await reader.read().catch(() => {
      throw cutOff();
    });
    if (done) break;
    size += value.length;
    // Cancelling the body would close the connection before the refusal is written.
    if (size > maxBytes) throw tooLarge(maxBytes);
    chunks.push(value);
  }
  return Buffer.concat(chunks, size);
}

export async function readJsonText(request: Request, maxBytes: number): Promise<string> {
  return jsonTextOf(request, await readBytes(request, maxBytes));
}

/** A web page can post other types without asking, so a body must be declared as JSON. */
export function jsonTextOf(request: RequestHead, bytes: Buffer): string {
  if (bytes.length === 0) return '';
  if (!JSON_TYPE.test(request.headers.get('content-type') ?? '')) {
    throw new ProtocolError(
      'CONTENT_TYPE_NOT_SUPPORTED',
      'Content type not supported: send the header "Content-Type: application/json".',
      { httpStatus: 415 },
    );
  }
  const text = decodeText(bytes);
  if (text !== undefined) return text;
  throw new ProtocolError('PARSE_ERROR', `Parse error: the request is ${NOT_TEXT}.`);
}
