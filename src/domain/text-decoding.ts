type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

// Tabs, line ends, form feeds and the escapes of coloured logs are text; these are not.
// eslint-disable-next-line no-control-regex
const BINARY = /[\u0000-\u0006\u000e-\u0019\u001c-\u001f\uffff]/;

function decodeAs(encoding: Encoding, bytes: Uint8Array): string | undefined {
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return BINARY.test(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

// Spaces, digits and Latin letters have a zero high byte, and its place gives the byte order.
function unmarkedUtf16(bytes: Uint8Array): Encoding | undefined {
  let even = 0;
  let odd = 0;
  for (let index = 0; index + 1 < bytes.length; index += 2) {
    if (bytes[index] === 0) even++;
    if (bytes[index + 1] === 0) odd++;
  }
  const most = Math.max(even, odd);
  if (most * 20 < bytes.length || most <= 2 * Math.min(even, odd)) return undefined;
  return odd > even ? 'utf-16le' : 'utf-16be';
}

/** Text as editors save it: UTF-8 or UTF-16, with or without a BOM. Otherwise `undefined`. */
export function decodeText(bytes: Uint8Array): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return decodeAs('utf-16le', bytes);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return decodeAs('utf-16be', bytes);
  const encoding = bytes.includes(0) ? unmarkedUtf16(bytes) : 'utf-8';
  return encoding && decodeAs(encoding, bytes);
}
