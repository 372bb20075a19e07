// Control characters but tab and line feed, and the marks that reorder or break lines.
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

// Colours and cursor moves go whole, or a coloured test log would be littered with their digits.
const ESCAPE_SEQUENCE = new RegExp(`${'\x1b'}\\[[\\d;?]{0,32}[A-Za-z]`, 'g');

/** Text from a model, a server or a file, with nothing left that a terminal would obey. */
export function safeText(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, '').replace(/\r\n?/g, '\n').replace(UNSAFE, '');
}

export function safeLine(text: string): string {
  return safeText(text).replace(/\s+/g, ' ').trim();
}

/** JSON that parses to the same value. `JSON.stringify` alone lets DEL and the C1 controls through. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(
    UNSAFE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
