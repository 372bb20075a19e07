import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';

const BASE85 =
  '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
const LINE_BYTES = 52;
const MOST_INSERTED = 127;
const MOST_COPIED = 0xffff;

/** The name that git gives these bytes, or gives a file that is not there. */
export function blobId(bytes: Uint8Array | undefined): string {
  if (!bytes) return '0'.repeat(40);
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

function* chunksOf(bytes: Buffer, size: number): Generator<Buffer> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

function encodedLine(bytes: Buffer): string {
  const groups = [...chunksOf(bytes, 4)].map((group) => {
    const value = Buffer.concat([group], 4).readUInt32BE();
    return [4, 3, 2, 1, 0].map((place) => BASE85[Math.floor(value / 85 ** place) % 85]).join('');
  });
  // The line's length in bytes is a letter: A is 1, and z is 52.
  return `${BASE85[9 + bytes.length]}${groups.join('')}\n`;
}

const sizeBytes = (size: number): number[] =>
  size < 128 ? [size] : [(size % 128) + 128, ...sizeBytes(Math.floor(size / 128))];

function instructionsFor(piece: Buffer, before: Buffer): Buffer[] {
  const offset = before.indexOf(piece);
  if (offset < 0) {
    return [...chunksOf(piece, MOST_INSERTED)].flatMap((it) => [Buffer.of(it.length), it]);
  }
  const copy = Buffer.of(0b1011_1111, 0, 0, 0, 0, 0, 0);
  copy.writeUInt32LE(offset, 1);
  copy.writeUInt16LE(piece.length, 5);
  return [copy];
}

/**
 * A binary hunk as git reads it, with no reverse half. A piece of the new file that stands in the
 * old one is named by its place there, so the patch does not hold it. `git diff --binary` cannot
 * write this: its reverse half holds the old lines, and it decides by size what to spell out.
 */
export function binaryHunk(before: Buffer, pieces: Buffer[]): string {
  const size = pieces.reduce((sum, { length }) => sum + length, 0);
  const delta = Buffer.concat([
    Buffer.from([...sizeBytes(before.length), ...sizeBytes(size)]),
    ...pieces
      .flatMap((piece) => [...chunksOf(piece, MOST_COPIED)])
      .flatMap((piece) => instructionsFor(piece, before)),
  ]);
  const [kind, data] = size === 0 ? ['literal', Buffer.alloc(0)] : ['delta', delta];
  const lines = [...chunksOf(deflateSync(data), LINE_BYTES)].map(encodedLine);
  return `GIT binary patch\n${kind} ${data.length}\n${lines.join('')}\n`;
}
