import type { TokenConfidence } from '../../domain/ports/model';

/** One model call, and how to turn its reply into Markdown that can be read like any other. */
export interface Prompt {
  text: string;
  prefix?: string;
  stop?: string[];
  maxTokens: number;
  temperature: number;
  withConfidence?: boolean;
  /** Gets the prefix and the reply together, with offsets into that whole. */
  finish?: (reply: string, confidence: TokenConfidence[]) => string;
}

const SAMPLING_TEMPERATURE = 0.8;

/** The first draw is the model's best guess; later ones must differ from it. */
export function temperatureFor(draw: number): number {
  return draw === 0 ? 0 : SAMPLING_TEMPERATURE;
}
