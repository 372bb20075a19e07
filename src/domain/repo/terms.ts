/** A lower-case piece of a word to search for, and how much a hit says. */
export type Term = [text: string, weight: number];

const MOST_TERMS = 48;
const READ_CHARACTERS = 20_000;
const COMMON = new Set(
  (
    'the and for that this with when from should must have has are was not but its into than then ' +
    'there they their what which will would can does make please fix bug add use all any each ' +
    'given function return returns file files test tests code true false instead also only'
  ).split(' '),
);

/** Cut so that "pagination" also finds "paginate", and "rows" finds "row". */
function stem(word: string): string {
  const cut = word.replace(/(?:ations?|ions?|ing|ied|ies|ed|es|er|e|s)$/, '');
  return cut.length >= 3 ? cut : word;
}

/** Names as they stand, and the words that they are made of. */
export function termsOf(text: string): string[] {
  const terms = (text.slice(0, READ_CHARACTERS).match(/[\p{L}_][\p{L}\d_]{2,60}/gu) ?? []).flatMap(
    (name) => {
      const words = name.split(/_|(?<=\p{Ll})(?=\p{Lu})/u).map((word) => word.toLowerCase());
      const stems = words.filter((word) => word.length >= 3 && !COMMON.has(word)).map(stem);
      return words.length > 1 ? [name.toLowerCase(), ...stems] : stems;
    },
  );
  return [...new Set(terms)].slice(0, MOST_TERMS);
}

export function occurrences(lowered: string, term: string, most: number): number {
  let found = 0;
  let at = lowered.indexOf(term);
  while (at >= 0 && ++found < most) at = lowered.indexOf(term, at + term.length);
  return found;
}

export function relevanceOf(text: string, terms: Term[]): number {
  const lowered = text.toLowerCase();
  return terms.reduce((sum, [term, weight]) => sum + (lowered.includes(term) ? weight : 0), 0);
}
