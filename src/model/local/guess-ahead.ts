const MIN_MATCH = 3;
const LONG_MATCH = 12;

/**
 * Guesses the next tokens: what followed when the latest ones last occurred. Replies copy much from
 * the prompt and from themselves, and checking a guess costs less than writing it token by token.
 */
export function guessAhead<T>(tokens: readonly T[]): T[] {
  const last = tokens.length - 1;
  let best = { length: 0, end: 0 };
  for (let end = last - 1; end >= 0 && best.length < LONG_MATCH; end--) {
    let length = 0;
    while (length < LONG_MATCH && length <= end && tokens[end - length] === tokens[last - length]) {
      length++;
    }
    if (length > best.length) best = { length, end };
  }
  if (best.length < MIN_MATCH) return [];
  // With the token before them, three guesses fill one of llama.cpp's four-row CPU kernels.
  return tokens.slice(best.end + 1, best.end + 4);
}
