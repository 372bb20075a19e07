import type { PartHealth, ProgressListener } from './health';

export type ModelStep =
  | 'answer'
  | 'analysis'
  | 'specification'
  | 'pseudocode'
  | 'architecture'
  | 'red'
  | 'green'
  | 'repair'
  | 'dispute'
  | 'refactor'
  | 'completion'
  | 'review';

export interface ModelRequest {
  taskId: string;
  step: ModelStep;
  system: string;
  prompt: string;
  /** The start of the reply, written for the model. Only for a model that `takesPrefix`. */
  prefix?: string;
  /** The reply ends before the first of these. Only for a model that `takesPrefix`. */
  stop?: string[];
  maxTokens: number;
  temperature: number;
  seed?: number;
  /** Asks for `confidence`. Only a local model can give it. */
  withConfidence?: boolean;
}

/** The probability with which the model drew the token that ends at this offset of its text. */
export interface TokenConfidence {
  end: number;
  probability: number;
}

export interface ModelReply {
  /** What the model wrote, without the prefix. */
  text: string;
  /** The reply hit `maxTokens` or the end of the context. */
  cutOff: boolean;
  confidence?: TokenConfidence[];
  inputTokens: number;
  outputTokens: number;
  durationMs: number;
}

export interface ModelProfile {
  /** As `SPARC_MODEL` would name the model really in use. */
  name: string;
  contextTokens: number;
  takesPrefix: boolean;
  /** Calls that it can usefully serve at once. */
  concurrency: number;
}

export interface ModelCall {
  signal?: AbortSignal;
  onText?: (text: string) => void;
}

export interface Model {
  /** Downloads and loads what is missing. Safe to call again, and implied by the other calls. */
  prepare(onProgress?: ProgressListener): Promise<ModelProfile>;
  /** Throws `ModelBusyError` when a retry may help, else `PermanentError`. */
  generate(request: ModelRequest, call?: ModelCall): Promise<ModelReply>;
  /** Quick, and never a paid call. */
  health(): Promise<PartHealth>;
  close(): Promise<void>;
}
