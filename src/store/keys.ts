import { createHash } from 'node:crypto';

const PLAIN = /^(?!#)[ -~]{0,200}$/;

export function sha256(content: Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/**
 * Stands for a user's text in a column that is compared. PostgreSQL refuses NULs and long index
 * entries, and UTF-8 merges lone surrogates, so anything but short ASCII becomes its hash.
 */
export function keyOf(text: string): string {
  return PLAIN.test(text) ? text : `#${sha256(Buffer.from(text, 'utf16le'))}`;
}

/** Bytes that sort as JavaScript sorts the text, whatever the database's collation. */
export function sortKeyOf(text: string): Buffer {
  return Buffer.from(text, 'utf16le').swap16();
}
