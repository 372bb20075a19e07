import type { ModelReply, ModelRequest } from '../../domain/ports/model';

export interface LoadOptions {
  modelPath: string;
  /** An empty private folder for saved prompts. The child removes it when its parent dies. */
  scratchDir: string;
  contextTokens?: number;
  threads?: number;
}

export interface LocalReply extends Omit<ModelReply, 'durationMs'> {
  /** Prompt tokens that were not evaluated again. */
  reusedTokens: number;
}

/** The child serves one order at a time, and ends each with `loaded`, `reply` or `failed`. */
export type ToChild =
  | { type: 'load'; options: LoadOptions }
  | { type: 'generate'; request: ModelRequest }
  | { type: 'abort' };

export type FromChild =
  | { type: 'loaded'; contextTokens: number }
  | { type: 'text'; text: string }
  | { type: 'reply'; reply: LocalReply }
  | { type: 'failed'; message: string; permanent: boolean };
