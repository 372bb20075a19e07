/** What the model is told of a call. */
export interface ToolReply {
  text: string;
  failed?: boolean;
}

/** The model's mistake, or a limit that it reached. The message is the call's result. */
export class ToolFault extends Error {}

export const LONGEST_RESULT = 16_000;

/**
 * Keeps the start and the end of a long text, in whole lines where it has any. `howToGetRest` is
 * given the first and last line that are not shown whole, counted from 1.
 */
export function cut(
  text: string,
  howToGetRest: (first: number, last: number) => string,
  longest = LONGEST_RESULT,
): string {
  if (text.length <= longest) return text;
  const half = Math.floor(longest / 2);
  const headEnd = text.lastIndexOf('\n', half) + 1;
  const tailStart = text.indexOf('\n', text.length - half) + 1;
  const from = headEnd > half / 2 ? headEnd : half;
  const to = tailStart > 0 && text.length - tailStart > half / 2 ? tailStart : text.length - half;
  const hint = howToGetRest(lineAt(text, from), lineAt(text, to - 1));
  const gap = `[${to - from} characters cut. ${hint}]`;
  return `${text.slice(0, from).replace(/\n$/, '')}\n${gap}\n${text.slice(to)}`;
}

export function lineAt(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < index; at = text.indexOf('\n', at + 1)) line++;
  return line;
}
