import { TextDecoder } from 'node:util';

const NEWLINE = 0x0a;

function utf16DecoderFor(start: Buffer): TextDecoder | undefined {
  const [first, second] = start;
  if ((first === 0xff && second === 0xfe) || second === 0) return new TextDecoder('utf-16le');
  if ((first === 0xfe && second === 0xff) || first === 0) return new TextDecoder('utf-16be');
  return undefined;
}

/** Windows PowerShell saves text as UTF-16. */
async function* asUtf8(input: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let start: Buffer | undefined = Buffer.alloc(0);
  let decoder: TextDecoder | undefined;
  for await (let chunk of input) {
    if (start) {
      chunk = start = Buffer.concat([start, chunk]);
      if (start.length < 2) continue;
      decoder = utf16DecoderFor(start);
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
