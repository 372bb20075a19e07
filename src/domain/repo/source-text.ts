export const escapeRegExp = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

/** Whether `phrase` stands in the text on its own, and not as part of a longer name. */
export function mentions(text: string, phrase: string): boolean {
  if (!phrase || !text.includes(phrase)) return false;
  return new RegExp(`(?<![\\w$])${escapeRegExp(phrase)}(?![\\w$])`).test(text);
}

export function clip(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most).replace(/\p{Cs}$/u, '')}…`;
}

/** Cuts at a line's end, and says so first, where whoever approves the diff cannot miss it. */
export function clipDiff(diff: string, most: number): string {
  if (diff.length <= most) return diff;
  const end = diff.lastIndexOf('\n', most) + 1;
  const left = diff.slice(end).trimEnd().split('\n').length;
  return `This is only the start: ${left} more line(s) of the diff are not shown.\n\n${diff.slice(0, end)}`;
}

/** One short line, for a status or a reason. */
export const oneLine = (text: string, most = 240): string =>
  clip(
    text
      .slice(0, most * 8)
      .replaceAll(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
    most,
  );
