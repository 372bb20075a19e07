import { createReadStream, existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { decodeText, NOT_TEXT } from '../../domain/text-decoding';
import type { WirePart } from '../client/wire';
import { fileProblemOf, UsageError } from '../failures';

/** Far above what a server takes by default; it keeps an endless input from filling memory. */
const LARGEST_INPUT_BYTES = 128 * 2 ** 20;

/** The text of a request or reply: its words, `-` for standard input, or a file. */
export async function readText(words: string[], file: string | undefined): Promise<string> {
  if (file !== undefined && words.length > 0) {
    throw new UsageError(
      'Give the text or --file, not both. To send a file with it, use --attach.',
    );
  }
  const source = file ?? (words.length === 1 && words[0] === '-' ? '-' : undefined);
  const raw = source === undefined ? words.join(' ') : await readTextFrom(source);
  const text = raw.replace(/\r\n?/g, '\n').trim();
  if (text !== '') return text;
  throw new UsageError(
    source === undefined
      ? 'No text was given. Put it in quotes, name a file with --file, or pipe it in and write "-".'
      : `There is no text in ${nameOf(source)}.`,
  );
}

/**
 * A file's path from the repository's root, if it lies in there, or else from the working folder,
 * if the repository has that path's first folder too. Any other file gives away only its name.
 */
function nameToSend(path: string, root?: string): string {
  if (root === undefined) return basename(path);
  const real = join(realpathSync.native(dirname(path)), basename(path));
  const stepsFrom = (folder: string): string[] | undefined => {
    const steps = relative(realpathSync.native(folder), real);
    return isAbsolute(steps) || steps.startsWith(`..${sep}`) ? undefined : steps.split(sep);
  };
  const typed = stepsFrom('.');
  const mirrored = typed?.[0] && existsSync(join(root, typed[0])) ? typed : undefined;
  return (stepsFrom(root) ?? mirrored)?.join('/') ?? basename(path);
}

/** Files travel byte for byte. `root` is that of the repository that is sent with them. */
export async function readAttachments(paths: string[], root?: string): Promise<WirePart[]> {
  const parts: WirePart[] = [];
  for (const path of paths) {
    if (path === '-') throw new UsageError('--attach takes a file, because its name matters.');
    const bytes = await readBytes(path);
    const filename = nameToSend(path, root);
    if (parts.some((part) => part.filename?.toLowerCase() === filename.toLowerCase())) {
      throw new UsageError(`Two attached files are named ${filename}. Rename one.`);
    }
    if (bytes.length === 0) throw new UsageError(`The attached file "${path}" is empty.`);
    const mediaType = decodeText(bytes) === undefined ? 'application/octet-stream' : 'text/plain';
    parts.push({ filename, mediaType, raw: bytes.toString('base64') });
  }
  return parts;
}

async function readTextFrom(source: string): Promise<string> {
  const text = decodeText(await readBytes(source));
  if (text !== undefined) return text;
  throw new UsageError(`Cannot read ${nameOf(source)}: it is ${NOT_TEXT}. Save it as UTF-8.`);
}

export async function readBytes(source: string, mostBytes = LARGEST_INPUT_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const input: AsyncIterable<Buffer> = source === '-' ? process.stdin : createReadStream(source);
    for await (const chunk of input) {
      size += chunk.length;
      if (size > mostBytes) throw new Error(`it is over ${Math.floor(mostBytes / 2 ** 20)} MiB`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw new UsageError(`Cannot read ${nameOf(source)}: ${fileProblemOf(error)}.`);
  }
  return Buffer.concat(chunks);
}

function nameOf(source: string): string {
  return source === '-' ? 'standard input' : `"${source}"`;
}
