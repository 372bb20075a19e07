import type { Message, Part } from '../../domain/content';
import { decodeText } from '../../domain/text-decoding';
import { ProtocolError } from '../errors';
import type { SendRequest } from '../params/send';
import { isArchive } from './repository';

function unsupportedContent(problem: string): ProtocolError {
  return new ProtocolError('CONTENT_TYPE_NOT_SUPPORTED', `Content type not supported: ${problem}`);
}

/** Judged by the bytes, since the usual tables call a `.ts` file `video/mp2t`. */
function textOfFile(part: Extract<Part, { kind: 'file' }>, index: number): string {
  const text = decodeText(Buffer.from(part.bytes, 'base64'));
  if (text !== undefined) return text;
  const name = part.filename ? ` (${part.filename})` : '';
  throw unsupportedContent(
    `message.parts[${index}]${name} is not text. Send UTF-8, or UTF-16 with a BOM.`,
  );
}

/** SPARC reads and writes text alone, apart from a packed repository. */
export function requireText({ message, configuration }: SendRequest): void {
  message.parts.forEach(
    (part, index) => part.kind === 'file' && !isArchive(part) && textOfFile(part, index),
  );
  const modes = configuration?.acceptedOutputModes;
  const isMedia = (mode: unknown): boolean => /^(?:image|audio|video)\//i.test(String(mode));
  if (Array.isArray(modes) && modes.length > 0 && modes.every(isMedia)) {
    throw unsupportedContent('this skill writes text and JSON. Add those to acceptedOutputModes.');
  }
}

/** All of a message, for a model to read. */
export function questionText({ parts }: Message): string {
  return parts
    .map((part, index) => {
      if (part.kind === 'text') return part.text;
      if (part.kind === 'data') return JSON.stringify(part.data);
      if (part.kind === 'link') return `(A file at ${part.url}, which was not fetched.)`;
      return `${part.filename ?? 'Attached file'}:\n${textOfFile(part, index)}`;
    })
    .join('\n\n');
}
