const LONGEST_CYCLE = 200;
const MIN_ROUNDS = 3;
// Honest code repeats short runs, such as a row of zeros.
const MIN_REPEATED_TOKENS = 96;

/** Whether the tokens end in one passage written over and over. */
export function isLooping(tokens: readonly number[]): boolean {
  for (let cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
    const start = tokens.length - Math.max(cycle * MIN_ROUNDS, MIN_REPEATED_TOKENS);
    if (start < 0) return false;
    let at = tokens.length - 1;
    while (at - cycle >= start && tokens[at] === tokens[at - cycle]) at--;
    if (at - cycle < start) return true;
  }
  return false;
}
