/** Why `decodeText` gave nothing, for a message: "notes.txt is …". */
export const NOT_TEXT = 'neither UTF-8 text nor UTF-16 with a byte order mark';

/** The encoding that the byte order mark names. Without one it is UTF-8. */
export function encodingOf([first, second]: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

/** The text without its byte order mark. Undefined for any other bytes: see `NOT_TEXT`. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    // As for git, a NUL means binary data.
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}
