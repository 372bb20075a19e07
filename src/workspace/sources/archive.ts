import { PermanentError } from '../../domain/errors';
import { largestArchiveBytes, type RepoSettings } from '../settings';
import { tooLarge, type Tree } from '../tree';
import { isBundle, readBundle } from './bundle';
import { isTarball, readTarball } from './tarball';

/** Goes by the content, whatever the file was called. */
export async function readArchive(
  archive: Uint8Array,
  settings: RepoSettings,
  signal?: AbortSignal,
): Promise<Tree> {
  const bytes = Buffer.from(archive.buffer, archive.byteOffset, archive.byteLength);
  if (isBundle(bytes)) return readBundle(bytes, settings, signal);
  if (isTarball(bytes)) return readTarball(bytes, settings, signal);
  const isZip = bytes.toString('latin1', 0, 2) === 'PK';
  const what = bytes.length === 0 ? 'empty' : isZip ? 'a zip file' : 'not a git bundle or a tar.gz';
  throw new PermanentError(
    `The repository's file is ${what}. Make it with "git bundle create FILE HEAD" or "tar -czf".`,
  );
}

/** Reads an archive that came in pieces. A tar.gz is never held whole. */
export async function readUpload(
  hashes: string[],
  read: (hash: string) => Promise<Uint8Array>,
  settings: RepoSettings,
  signal?: AbortSignal,
): Promise<Tree> {
  const [first, ...rest] = hashes;
  if (first === undefined) throw new PermanentError("The repository's file is empty.");
  const head = Buffer.from(await read(first));
  // The tar reader would report a store that is down as a damaged archive.
  let failure: Error | undefined;
  async function* pieces(): AsyncGenerator<Uint8Array> {
    let size = head.length;
    yield head;
    for (const hash of rest) {
      const piece = await read(hash).catch((error: Error) => Promise.reject((failure = error)));
      if ((size += piece.length) > largestArchiveBytes(settings)) throw tooLarge(settings);
      yield piece;
    }
  }
  if (isTarball(head)) {
    return readTarball(head, settings, signal, pieces()).catch((error: Error) =>
      Promise.reject(failure ?? error),
    );
  }
  const all: Uint8Array[] = [];
  for await (const piece of pieces()) all.push(piece);
  return readArchive(Buffer.concat(all.splice(0)), settings, signal);
}
