import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { PermanentError } from '../../domain/errors';
import { isGitPath, shown } from '../paths';
import type { RepoLimits } from '../settings';
import { checkPath, limitCounter, tooLarge, type Entry, type Tree } from '../tree';

const CHUNK_BYTES = 256 * 1024;
const BLOCK_BYTES = 512;
/** A header, a long name and padding. */
const OVERHEAD_BYTES = 2048;
const MACOS_LITTER = /(?:^|\/)(?:\._[^/]*$|\.DS_Store$|__MACOSX\/)/;
const PLAIN_FILES = ['File', 'OldFile', 'ContiguousFile'];

/** What macOS adds to folders and archives, which is never read. */
export function isLitter(path: string): boolean {
  return MACOS_LITTER.test(path);
}

export function isTarball(bytes: Buffer): boolean {
  return isGzip(bytes) || bytes.toString('latin1', 257, 262) === 'ustar';
}

/**
 * Reads into memory and writes nothing, so no name or link in the archive can reach the disk.
 * With `pieces`, which are all of it, `archive` need only be its start.
 */
export async function readTarball(
  archive: Buffer,
  limits: RepoLimits,
  signal?: AbortSignal,
  pieces: Iterable<Uint8Array> | AsyncIterable<Uint8Array> = [archive],
): Promise<Tree> {
  const tree = new Map<string, Entry>();
  const count = limitCounter(limits);
  let hasGitAtRoot = false;
  let hasEnded = false;

  const take = (entry: ReadEntry): void => {
    const path = tidy(entry.path);
    hasGitAtRoot ||= /^\.git(?:\/|$)/.test(path);
    const isLink = entry.type === 'Link' || entry.type === 'SymbolicLink';
    if (!isLink && !PLAIN_FILES.includes(entry.type)) return;
    if (isGitPath(path) || isLitter(path)) return;
    checkPath(path);
    const linked = isLink ? linkOf(entry, tree) : undefined;
    count(linked?.bytes.length ?? entry.size);
    if (linked) return void tree.set(path, linked);
    const bytes = Buffer.alloc(entry.size);
    let filled = 0;
    entry.on('data', (chunk) => (filled += chunk.copy(bytes, filled)));
    tree.set(path, { kind: (entry.mode ?? 0) & 0o100 ? 'executable' : 'file', bytes });
  };

  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  parser.on('entry', (entry: ReadEntry) => {
    take(entry);
    entry.resume();
  });
  parser.on('eof', () => (hasEnded = true));
  parser.on('ignoredEntry', ({ path, type }: ReadEntry) => {
    throw new PermanentError(`The archive's entry ${shown(path)} cannot be read (${type}).`);
  });
  parser.on('error', (error: Error) => {
    throw error;
  });

  // What is passed over, such as .git, gets as much room again as the files.
  const mostBytes = 2 * limits.maxBytes + OVERHEAD_BYTES * (limits.maxFiles + 8);
  let unpacked = 0;
  try {
    for await (const chunk of betweenCharacters(chunksOf(pieces, isGzip(archive)))) {
      signal?.throwIfAborted();
      // The parser would unpack a second layer itself, past the count below.
      if (unpacked === 0 && isGzip(chunk)) throw new Error('it is compressed twice');
      if ((unpacked += chunk.length) > mostBytes) throw tooLarge(limits);
      if (!hasEnded) parser.write(chunk);
    }
    if (!hasEnded) throw new Error('it is cut short, or holds no tar archive');
  } catch (error) {
    if (error instanceof PermanentError || signal?.aborted) throw error;
    throw new PermanentError(
      `The repository's archive is damaged: ${(error as Error).message}. Pack it again with "tar -czf".`,
    );
  }
  return hasGitAtRoot ? tree : withoutTopFolder(tree);
}

function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function chunksOf(
  pieces: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  isCompressed: boolean,
): AsyncIterable<Buffer> {
  const source = Readable.from(pieces, { objectMode: false });
  // A failure reaches the reader through the last stream.
  return isCompressed
    ? pipeline(source, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined)
    : source;
}

/** The parser decodes a long name chunk by chunk, so no chunk may end inside one of its characters. */
async function* betweenCharacters(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let rest = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([rest, chunk]);
    let end = Math.max(0, Math.ceil(bytes.length / BLOCK_BYTES) - 1) * BLOCK_BYTES;
    const earliest = Math.max(0, end - OVERHEAD_BYTES);
    while (end > earliest && bytes.readUInt8(end) >> 6 === 0b10) end -= BLOCK_BYTES;
    if (end > 0) yield bytes.subarray(0, end);
    rest = bytes.subarray(end);
  }
  yield rest;
}

function tidy(path: string): string {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  return (path.startsWith('/') ? '/' : '') + names.join('/');
}

/** A hard link becomes a copy. */
function linkOf({ type, path, linkpath = '' }: ReadEntry, earlier: Tree): Entry {
  if (type === 'SymbolicLink') return { kind: 'symlink', bytes: Buffer.from(linkpath) };
  const original = earlier.get(tidy(linkpath));
  if (original) return original;
  throw new PermanentError(
    `The archive's hard link ${shown(path)} leads to ${shown(linkpath)}, which is not one of its files.`,
  );
}

function withoutTopFolder(tree: Tree): Tree {
  const [first = ''] = tree.keys();
  const top = first.slice(0, first.indexOf('/') + 1);
  if (![...tree.keys()].every((path) => path.startsWith(top))) return tree;
  return new Map([...tree].map(([path, entry]) => [path.slice(top.length), entry]));
}
