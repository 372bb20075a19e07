import { TextDecoder } from 'node:util';
import { encodingOf } from '../domain/text-decoding';

const NEWLINE = 0x0a;

/** Windows PowerShell saves text as UTF-16, with a BOM. Any other bytes are the server's to judge. */
async function* asUtf8(input: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  let decoder: TextDecoder | undefined;
  for await (let chunk of input) {
    if (start) {
      chunk = start = Buffer.concat([start, chunk]);
      if (start.length < 2) continue;
      const encoding = encodingOf(start);
      if (encoding !== 'utf-8') decoder = new TextDecoder(encoding);
      start = undefined;
    }
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
  if (start) yield start;
}

/** The lines that are not blank. One past the limit is reported at once, and the rest of it is dropped. */
export async function* linesOf(
  input: AsyncIterable<Buffer>,
  maxBytes: number,
): AsyncIterable<Buffer | 'too long'> {
  let pieces: Buffer[] = [];
  let size = 0;
  function* add(piece: Buffer): Iterable<'too long'> {
    if (size > maxBytes) return;
    size += piece.length;
    if (size <= maxBytes) return void pieces.push(piece);
    pieces = [];
    yield 'too long';
  }
  function* end(): Iterable<Buffer> {
    const line = Buffer.concat(pieces);
    [pieces, size] = [[], 0];
    if (/\S/.test(line.toString())) yield line;
  }

  for await (const chunk of asUtf8(input)) {
    let from = 0;
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, from)) {
      yield* add(chunk.subarray(from, at));
      yield* end();
      from = at + 1;
    }
    yield* add(chunk.subarray(from));
  }
  yield* end();
}
