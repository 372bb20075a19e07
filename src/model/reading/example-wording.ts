export const ARROW = '(?:={1,2}>|-{1,2}>|[➞→⇒⟶➔]|={1,3})';
export const VERB =
  '(?:(?:(?:should|must|will|would|shall) )?' +
  '(?:returns?|gives?|yields?|produces?|outputs?|equals?|evaluates? to|results? in)' +
  '|(?:is|(?:should|must|will) be)(?: equal to)?)(?::|\\b)';
export const LINE_END = /[ \t]*(?:\n|$)/y;

// What may follow a value without changing it: "3." and "3, and" do; "3 times" and "3 or 4" do not.
const NO_VALUE =
  '(?! *`?(?:[-\\d"\'[{]|(?:true|false|null|none|or|if|when|unless|except|then|plus)\\b))';
export const CLOSE = new RegExp(
  '`?(?:[.,;]?[ \\t]*(?:\\n|$)|[.!](?= )|\\)[.,;]?(?:\\s|$)|;? +(?://|#) ?[a-z]{2}' +
    `|[,;]? +(?:and|but|while|whereas)\\b${NO_VALUE}|[,;] +(?!and\\b)${NO_VALUE}(?=[\`a-z])` +
    '| +(?:because|since)\\b| +\\((?:because|since|as|the)\\b| +[\\w$]+\\()',
  'iy',
);

const FAULT_BEFORE =
  /\b(?:currently|now|today|wrong(?:ly)?|incorrect(?:ly)?|bug|never|at the moment)\b[^.\n]*$/i;
const FAULT_AFTER =
  /^(?:[^.\n(]*\b(?:should|must|instead|expected|wrong|incorrect)\b|\.\s+(?:it should|expected|that is wrong)|\n[\s*>-]*expected(?: output| result)?\**:)/i;
const NEARBY = 80;

export function endOf(pattern: RegExp, text: string, start: number): number | undefined {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

export function textBefore(text: string, start: number): string {
  return text.slice(Math.max(0, start - NEARBY), start);
}

export function textAfter(text: string, end: number): string {
  return text.slice(end, end + NEARBY).replace(/^`/, '');
}

/** A report of what faulty code does now is the opposite of an example. */
export function reportsFault(before: string, link: string, after: string): boolean {
  const isWish = /should|must|expected/i.test(link);
  return !isWish && (FAULT_BEFORE.test(before) || FAULT_AFTER.test(after));
}
