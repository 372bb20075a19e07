import type { ModelRequest } from '../../domain/ports/model';
import type { ChatWrapper, Library, LlamaToken, TokenBias, Weights } from './llama-types';

export interface TokenizedPrompt {
  tokens: LlamaToken[];
  /** The end of the prefix, taken back so that the model writes it again. */
  takenBack: string;
  /** Holds the first token to those that start with `takenBack`. */
  firstTokenBias?: TokenBias;
}

const OVERWHELMING_LOGIT = 1000;

/** Lays a request out in the model's chat template. Users' text never becomes a control token. */
export class ChatPrompt {
  private readonly wrapper: ChatWrapper;
  private vocabulary?: [LlamaToken, string][];

  constructor(
    private readonly library: Library,
    private readonly weights: Weights,
  ) {
    // Left to choose, the library takes a look-alike that gives SmolLM2 a second start token.
    this.wrapper = library.resolveChatWrapper(weights, { type: 'jinjaTemplate' });
  }

  build({ system, prompt, prefix = '' }: ModelRequest): TokenizedPrompt {
    const { contextText } = this.wrapper.generateContextState({
      chatHistory: [
        ...(system === '' ? [] : [{ type: 'system' as const, text: system }]),
        { type: 'user', text: prompt },
        { type: 'model', response: [] },
      ],
    });
    const tokens = contextText
      .tokenize(this.weights.tokenizer)
      .concat(this.weights.tokenize(prefix, false, 'trimLeadingSpace'));
    const { bos, shouldPrependBosToken } = this.weights.tokens;
    if (shouldPrependBosToken && bos !== null && tokens[0] !== bos) tokens.unshift(bos);
    return this.reopenLastToken(tokens, prefix);
  }

  /**
   * A prefix may end inside what the model knows as one token: a newline and the indent after it,
   * say. Left as it is, that newline would tell the model that no indent follows.
   */
  private reopenLastToken(tokens: LlamaToken[], prefix: string): TokenizedPrompt {
    const before = tokens.slice(0, -1);
    const takenBack = this.weights.detokenize(tokens.slice(-1), false, before);
    if (takenBack === '' || !prefix.endsWith(takenBack)) return { tokens, takenBack: '' };
    const firstTokenBias = new this.library.TokenBias(this.weights.tokenizer);
    for (const [token, text] of this.tokenTexts()) {
      if (text.startsWith(takenBack)) firstTokenBias.set(token, { logit: OVERWHELMING_LOGIT });
    }
    return { tokens: before, takenBack, firstTokenBias };
  }

  private tokenTexts(): [LlamaToken, string][] {
    // Some tokenizers drop the leading space of a text's first token.
    const lead = this.weights.tokenize('a');
    this.vocabulary ??= Array.from(this.weights.iterateAllTokens(), (token) => [
      token,
      this.weights.detokenize([token], false, lead),
    ]);
    return this.vocabulary;
  }
}
