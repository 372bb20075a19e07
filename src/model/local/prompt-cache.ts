import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Sequence, LlamaToken } from './llama-types';

export const MAX_BATCH_TOKENS = 512;

// llama.cpp's fastest CPU kernels take 16 rows at a time.
const BATCH_UNIT = 16;
const BATCH_MS = 600;
const WORTH_A_FILE_TOKENS = 24;
const MAX_SAVED_STATES = 8;
const MAX_SAVED_BYTES = 2 ** 30;

interface SavedState {
  path: string;
  tokens: LlamaToken[];
  bytes: number;
}

/**
 * Brings the model's state to a prompt, evaluating only what no earlier call shares with it.
 * A state that another prompt displaces is saved to a file: reading that back is some hundred
 * times quicker than evaluating it on a CPU.
 */
export class PromptCache {
  /** The least recently used comes first. */
  private saved: SavedState[] = [];
  private filesWritten = 0;
  private lastPrompt: LlamaToken[] = [];
  private batchTokens = BATCH_UNIT;

  constructor(
    private readonly sequence: Sequence,
    private readonly folder: string,
  ) {}

  /** Returns how many tokens were reused. */
  async moveTo(prompt: LlamaToken[], signal: AbortSignal): Promise<number> {
    await this.saveIfDisplaced(prompt);
    await this.restoreIfCloser(prompt);
    this.lastPrompt = prompt;
    await this.sequence.adaptStateToTokens(prompt, false);
    const reused = this.sequence.nextTokenIndex;
    for (let at = reused; at < prompt.length; at = this.sequence.nextTokenIndex) {
      signal.throwIfAborted();
      await this.evaluateBatch(prompt.slice(at, at + this.batchTokens));
    }
    return reused;
  }

  /** A batch cannot be interrupted, so its size follows the machine's speed. */
  private async evaluateBatch(tokens: LlamaToken[]): Promise<void> {
    const started = performance.now();
    await this.sequence.evaluateWithoutGeneratingNewTokens(tokens);
    if (tokens.length < this.batchTokens) return;
    const affordable = (tokens.length * BATCH_MS) / (performance.now() - started);
    const units = Math.max(1, Math.floor(affordable / BATCH_UNIT));
    this.batchTokens = Math.min(units * BATCH_UNIT, MAX_BATCH_TOKENS);
  }

  private async saveIfDisplaced(prompt: LlamaToken[]): Promise<void> {
    const tokens = this.sequence.contextTokens;
    const held = tokens.slice(0, sharedLength(tokens, this.lastPrompt));
    const kept = Math.max(
      sharedLength(held, prompt),
      ...this.saved.map((state) => sharedLength(held, state.tokens)),
    );
    if (held.length - kept < WORTH_A_FILE_TOKENS) return;
    const path = join(this.folder, `${this.filesWritten++}.state`);
    try {
      const { fileSize } = await this.sequence.saveStateToFile(path);
      this.saved.push({ path, tokens, bytes: fileSize });
    } catch {
      // A full disk costs only speed.
      await rm(path, { force: true });
    }
    while (this.isOverfull()) await rm(this.saved.shift()!.path, { force: true });
  }

  private isOverfull(): boolean {
    const bytes = this.saved.reduce((sum, state) => sum + state.bytes, 0);
    return this.saved.length > MAX_SAVED_STATES || bytes > MAX_SAVED_BYTES;
  }

  private async restoreIfCloser(prompt: LlamaToken[]): Promise<void> {
    const shared = (state: SavedState): number => sharedLength(state.tokens, prompt);
    const best = this.saved.toSorted((a, b) => shared(a) - shared(b)).at(-1);
    const live = sharedLength(this.sequence.contextTokens, prompt);
    if (!best || shared(best) - live < WORTH_A_FILE_TOKENS) return;
    this.saved = this.saved.filter((state) => state !== best);
    try {
      // The risk is a file from another model, and this process wrote this one.
      await this.sequence.loadStateFromFile(best.path, { acceptRisk: true });
      this.saved.push(best);
    } catch {
      // A failed load may leave cells behind. Erasing from the start drops them all.
      await this.sequence.clearHistory();
      await rm(best.path, { force: true });
    }
  }
}

function sharedLength(a: readonly LlamaToken[], b: readonly LlamaToken[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
