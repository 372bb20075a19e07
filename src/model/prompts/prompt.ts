/** One model call, and how to turn its reply into Markdown that can be read like any other. */
export interface Prompt {
  text: string;
  prefix?: string;
  stop?: string[];
  maxTokens: number;
  temperature: number;
  /** Gets the prefix and the reply together. */
  finish?: (reply: string) => string;
  /** For a list of calls, in place of `finish`. */
  toInputs?: (reply: string) => string[];
}

/** A prompt without its background, which `bare` cuts down to the request. */
export type Guided = Omit<Prompt, 'temperature'> & { temperature?: number; bare?: boolean };

const SAMPLING_TEMPERATURE = 0.8;

/** The first draw is the model's best guess; later ones must differ from it. */
export function temperatureFor(draw: number): number {
  return draw === 0 ? 0 : SAMPLING_TEMPERATURE;
}
