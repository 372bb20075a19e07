import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Change, FileContent, Snapshots } from '../domain/ports/repo';
import type { BlobStore } from '../domain/ports/store';
import { decodeChange, encodeChange } from './snapshot-format';
import { byPath, checkPath } from './tree';

// An agent stores its change after every turn. So that a turn costs what it altered and not all
// that came before, a large change is split by the hashes of its paths, and equal pieces are shared.
// A split is this line, then the hash of each piece on a line. A piece may be split again.
const SPLIT_SIGNATURE = 'sparc-change-split 1\n';
const LARGEST_PIECE_BYTES = 8 * 1024;
/** Roughly what a file's record takes, beside its path. */
const BYTES_PER_ENTRY = 40;
const REMEMBERED_PIECES = 50_000;
/** SQLite shares a commit among the writes that wait together. */
const PIECES_AT_ONCE = 32;

type ChangeStore = Pick<Snapshots, 'putChange' | 'openChange' | 'storeAgain'>;

const sha256 = (content: string | Uint8Array): string =>
  createHash('sha256').update(content).digest('hex');

/** Adds the change's blobs to `pieces`, and gives its hash. */
function split(change: Change, pieces: Map<string, Buffer>, depth = 0): string {
  let size = 0;
  for (const [path, file] of change)
    size += path.length + (file?.bytes.length ?? 0) + BYTES_PER_ENTRY;
  let blob: Buffer;
  if (size <= LARGEST_PIECE_BYTES || change.size === 1) blob = encodeChange(change);
  else {
    const groups = new Map<string, Map<string, FileContent | null>>();
    for (const [path, file] of change) {
      const digit = sha256(path).charAt(depth);
      groups.set(digit, (groups.get(digit) ?? new Map<string, typeof file>()).set(path, file));
    }
    const hashes = [...groups].sort(byPath).map(([, group]) => split(group, pieces, depth + 1));
    blob = Buffer.from(SPLIT_SIGNATURE + hashes.join('\n'));
  }
  const hash = sha256(blob);
  pieces.set(hash, blob);
  return hash;
}

function piecesNamedBy(blob: Uint8Array): string[] | undefined {
  const { length } = SPLIT_SIGNATURE;
  if (Buffer.from(blob.subarray(0, length)).toString() !== SPLIT_SIGNATURE) return undefined;
  return Buffer.from(blob.subarray(length)).toString().split('\n');
}

export function createChangeStore(blobs: BlobStore): ChangeStore {
  const piecesOf = new LRUCache<string, Set<string>>({
    maxSize: REMEMBERED_PIECES,
    sizeCalculation: ({ size }) => size,
  });

  async function* leavesOf(caller: string, hash: string): AsyncGenerator<Uint8Array> {
    const blob = await blobs.read(caller, hash);
    const named = piecesNamedBy(blob);
    if (!named) yield blob;
    for (const piece of named ?? []) yield* leavesOf(caller, piece);
  }

  async function storeAgain(caller: string, hash: string): Promise<void> {
    const blob = await blobs.read(caller, hash);
    for (const piece of piecesNamedBy(blob) ?? []) await storeAgain(caller, piece);
    await blobs.put(caller, blob);
  }

  return {
    async putChange(caller, change, earlier = '') {
      for (const path of change.keys()) checkPath(path);
      const pieces = new Map<string, Buffer>();
      const hash = split(change, pieces);
      const stored = piecesOf.get(earlier);
      const fresh = [...pieces].filter(([piece]) => !stored?.has(piece));
      for (let start = 0; start < fresh.length; start += PIECES_AT_ONCE) {
        const some = fresh.slice(start, start + PIECES_AT_ONCE);
        await Promise.all(some.map(([, blob]) => blobs.put(caller, blob)));
      }
      piecesOf.set(hash, new Set(pieces.keys()));
      return hash;
    },
    async openChange(caller, hash) {
      const leaves: Change[] = [];
      for await (const blob of leavesOf(caller, hash)) leaves.push(decodeChange(blob));
      return new Map(leaves.flatMap((leaf) => [...leaf]).sort(byPath));
    },
    storeAgain,
  };
}
