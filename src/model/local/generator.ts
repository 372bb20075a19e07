import { createHash, randomInt } from 'node:crypto';
import { PermanentError } from '../../domain/errors';
import type { ModelRequest } from '../../domain/ports/model';
import type { ChatPrompt, TokenizedPrompt } from './chat-prompt';
import { guessAhead } from './guess-ahead';
import type { EvaluationInput, Sequence, LlamaToken } from './llama-types';
import type { LocalReply } from './messages';
import type { PromptCache } from './prompt-cache';
import { isLooping } from './repetition';
import { ReplyText } from './reply-text';

// No tokenizer averages this many, so a longer prompt is refused without tokenizing it.
const MAX_CHARACTERS_A_TOKEN = 32;
const MAX_BYTES_A_CHARACTER = 4;

/** Writes replies with a loaded model, one at a time. */
export class Generator {
  constructor(
    private readonly sequence: Sequence,
    private readonly chat: ChatPrompt,
    private readonly cache: PromptCache,
    readonly contextTokens: number,
  ) {}

  async generate(
    request: ModelRequest,
    signal: AbortSignal,
    onText: (text: string) => void,
  ): Promise<LocalReply> {
    const prompt = this.promptWithinContext(request);
    // The last token is evaluated along with the first draw.
    const reusedTokens = await this.cache.moveTo(prompt.tokens.slice(0, -1), signal);
    const limit = Math.min(request.maxTokens, this.contextTokens - prompt.tokens.length - 1);
    const { model } = this.sequence;
    const reply = new ReplyText(request.stop ?? [], onText, prompt.takenBack);
    const written: LlamaToken[] = [];
    let undecoded: LlamaToken[] = [];
    let decoded = prompt.tokens;
    let cutOff = false;

    for await (const token of this.draw(prompt, request, signal)) {
      if (model.isEogToken(token)) break;
      written.push(token);
      undecoded.push(token);
      const piece = model.detokenize(undecoded, false, decoded);
      // A character may be spread over several tokens.
      if (!piece.endsWith('\uFFFD') || undecoded.length >= MAX_BYTES_A_CHARACTER * 2) {
        reply.add(piece);
        [decoded, undecoded] = [undecoded, []];
      }
      if (reply.stopped) break;
      cutOff = written.length >= limit || isLooping(written);
      if (cutOff) break;
    }
    return {
      text: reply.finish(),
      cutOff,
      inputTokens: prompt.tokens.length,
      outputTokens: written.length,
      reusedTokens,
    };
  }

  private promptWithinContext(request: ModelRequest): TokenizedPrompt {
    const characters =
      request.system.length + request.prompt.length + (request.prefix?.length ?? 0);
    if (characters <= this.contextTokens * MAX_CHARACTERS_A_TOKEN) {
      const prompt = this.chat.build(request);
      if (prompt.tokens.length + 1 < this.contextTokens) return prompt;
    }
    throw new PermanentError(
      `The prompt is too long for the model's context of ${this.contextTokens} tokens. ` +
        'Shorten the request, raise SPARC_MODEL_CONTEXT, or choose a larger model with SPARC_MODEL.',
    );
  }

  /** Every token is the model's own draw. A guess is kept only where the draw agrees with it. */
  private async *draw(
    prompt: TokenizedPrompt,
    request: ModelRequest,
    signal: AbortSignal,
  ): AsyncIterable<LlamaToken> {
    const { temperature, seed = randomInt(2 ** 32) } = request;
    const tokens = [...prompt.tokens];
    for (;;) {
      signal.throwIfAborted();
      const room = this.contextTokens - tokens.length - 2;
      // Taking back a wrong guess is cheap only in a plain attention cache.
      const mayGuess = room > 0 && !this.sequence.needsCheckpoints;
      const guesses = mayGuess ? guessAhead(tokens).slice(0, room) : [];
      const batch = [tokens.at(-1)!, ...guesses].map((token, index): EvaluationInput => {
        const position = tokens.length - prompt.tokens.length + index;
        const tokenBias = position === 0 ? prompt.firstTokenBias : undefined;
        const options = { temperature, tokenBias, seed: seedAt(seed, position) };
        return [token, { generateNext: { token: true, options } }];
      });
      const results = await this.sequence.controlledEvaluate(batch);
      for (let index = 0; index < batch.length; index++) {
        const token = results[index]?.next.token;
        if (token === undefined || token === null) throw new Error('llama.cpp drew no token');
        tokens.push(token);
        yield token;
        if (token !== guesses[index]) break;
      }
      await this.sequence.adaptStateToTokens(tokens.slice(0, -1), false);
    }
  }
}

/** A seed for each position, so that draws wasted on wrong guesses do not shift later ones. */
function seedAt(seed: number, position: number): number {
  return createHash('sha256').update(`${seed}:${position}`).digest().readUInt32LE() >>> 1;
}
