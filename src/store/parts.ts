import type { Artifact, Part, StoredPart } from '../domain/content';
import { PermanentError } from '../domain/errors';
import type { Json } from '../domain/json';
import { readBlob } from './blobs';
import type { Db } from './database';

/** The artifact with the content of its stored parts read from the caller's blobs. */
export async function resolveParts(
  db: Db,
  caller: string,
  artifact: Artifact<Part | StoredPart>,
): Promise<Artifact> {
  const parts: Part[] = [];
  for (const part of artifact.parts) {
    parts.push(part.kind === 'stored' ? filled(part, await readBlob(db, caller, part.hash)) : part);
  }
  return { ...artifact, parts };
}

function filled({ as, hash, ...header }: StoredPart, content: Buffer): Part {
  if (as === 'text') return { ...header, kind: 'text', text: content.toString() };
  if (as === 'file') return { ...header, kind: 'file', bytes: content.toString('base64') };
  try {
    return { ...header, kind: 'data', data: JSON.parse(content.toString()) as Json };
  } catch {
    throw new PermanentError(`The content ${hash} is not JSON. Publish it as text or as a file.`);
  }
}

/** A part as a blob would hold it. A link has no content. */
export function contentOf(part: Part): Buffer | undefined {
  switch (part.kind) {
    case 'text':
      return Buffer.from(part.text);
    case 'data':
      return Buffer.from(JSON.stringify(part.data));
    case 'file':
      return Buffer.from(part.bytes, 'base64');
    case 'link':
      return undefined;
  }
}

/** Adds a chunk to `whole` in place. */
export function appendChunk(whole: Artifact, chunk: Artifact): void {
  if (chunk.name) whole.name = chunk.name;
  if (chunk.description !== undefined) whole.description = chunk.description;
  if (chunk.metadata) whole.metadata = { ...whole.metadata, ...chunk.metadata };
  for (const part of chunk.parts) {
    const last = whole.parts.at(-1);
    if (last?.kind === 'text' && part.kind === 'text' && continues(last, part)) {
      last.text += part.text;
      if (part.metadata) last.metadata = { ...last.metadata, ...part.metadata };
    } else {
      whole.parts.push(part);
    }
  }
}

// Text that names another file or media type is a part of its own.
function continues(last: Part, next: Part): boolean {
  return (
    (next.filename ?? last.filename) === last.filename &&
    (next.mediaType ?? last.mediaType) === last.mediaType
  );
}
