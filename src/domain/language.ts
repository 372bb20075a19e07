export const LANGUAGES = ['typescript', 'javascript', 'python'] as const;

export type Language = (typeof LANGUAGES)[number];

export const EXTENSIONS: Record<Language, string> = {
  typescript: 'ts',
  javascript: 'js',
  python: 'py',
};

export const LANGUAGE_NAMES: Record<Language, string> = {
  typescript: 'TypeScript',
  javascript: 'JavaScript',
  python: 'Python',
};

const MENTIONS: [Language, RegExp][] = [
  ['typescript', /\btypescript\b|```ts\b/gi],
  ['javascript', /\b(?:javascript|node\.?js)\b|```js\b|\b(?:in|a) js\b/gi],
  ['python', /\b(?:python\d?|pytest)\b|```py\b/gi],
];

export function languageOfFile(name: string): Language | undefined {
  return LANGUAGES.find((language) => name.toLowerCase().endsWith(`.${EXTENSIONS[language]}`));
}

/** The language that a request asks for: a target ("port this to Python") beats a mere mention. */
export function languageOfRequest(text: string): Language | undefined {
  const mentions = MENTIONS.flatMap(([language, pattern]) =>
    [...text.matchAll(pattern)].map(({ index }) => ({ language, index })),
  ).sort((a, b) => a.index - b.index);
  const target = mentions.find(({ index }) =>
    /\b(?:to|into|in)\s+$/i.test(text.slice(Math.max(0, index - 12), index)),
  );
  return (target ?? mentions[0])?.language;
}
