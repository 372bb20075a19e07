import type { TextEdits } from '../../domain/ports/repo';
import type { Prompt } from '../prompts/prompt';

export interface RepoPrompt extends Prompt {
  /** The files that a reply may give whole. */
  seenWhole?: Set<string>;
  /** For a reply that is only part of a file: gives the changes, or why there are none. */
  toChanges?: (reply: string) => TextEdits | string | Promise<TextEdits | string>;
}

export const FENCE = '```';

export const changesIn = (json: string | undefined): TextEdits =>
  JSON.parse(json ?? '{}') as TextEdits;

/** What follows the opening of a reply's one fence. */
export const fencedPart = (reply: string): string =>
  reply.slice(reply.indexOf('\n', reply.indexOf(FENCE)) + 1);
