export type ReplyCommand = 'approve' | 'retry';

const COMMAND = /^["'`“‘]?(approve|retry)[.!]?["'`”’]?[.!]?$/;

/** The command that a reply consists of. Any other text is guidance. */
export function commandIn(text: string): ReplyCommand | undefined {
  return COMMAND.exec(text.trim().toLowerCase())?.[1] as ReplyCommand | undefined;
}
