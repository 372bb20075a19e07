import type { Language } from '../language';
import type { Exchange } from '../task-transcript';
import type { ModelCall, ModelProfile } from './model';

/** A request of the same context, and what it was answered. */
export interface EarlierAnswer<Text = string> {
  request: Text;
  answer: Text;
}

/**
 * Everything that a step may draw on. `Text` is a hash in workflows and the text itself for a model,
 * so that payloads stay references.
 */
export interface Brief<Text = string> {
  language: Language;
  /** A small request gets a few lines of each document. */
  size: 'small' | 'large';
  request: Text;
  /** What the same context asked for before, oldest first. */
  earlierRequests: Text[];
  /** Oldest first. */
  earlierAnswers?: EarlierAnswer<Text>[];
  attachments: { name: string; text: Text }[];
  callerTests: { name: string; text: Text }[];
  conventions: Text[];
  guidance: Text[];
  specification?: Text;
  pseudocode?: Text;
  architecture?: Text;
  /** The context's latest code, which this task builds on. */
  earlierCode?: Text;
}

/** `draw` counts from 0; later draws are sampled more freely. */
export type Assignment<Text = string> =
  | { step: 'answer' | 'review' | 'specification' | 'pseudocode' | 'architecture' }
  | { step: 'analysis'; requirements: Text }
  /** With `inputsWillDo`, code follows, so a list of calls may stand in for tests. */
  | { step: 'red'; draw: number; rejected?: string; inputsWillDo?: boolean }
  /** `candidate` counts from 1 in each run of the phase, while `draw` never repeats. */
  | { step: 'green'; candidate?: number; draw: number; tests: Text[] }
  | { step: 'repair'; draw: number; tests: Text[]; code: Text; failures: Text }
  | { step: 'refactor'; tests: Text[]; code: Text }
  | { step: 'completion'; code?: Text };

export interface Draft<Text = string> {
  /** The document or file, taken out of the reply. */
  content: Text;
  /** The content is calls with no expected values, one on each line. */
  isInputs?: boolean;
  /** Why the reply cannot be used as a file. */
  problem?: string;
  /** What the model says beside an edit, or in place of one: what it left undone, or asks. */
  note?: string;
  /** What the model asks to see of a repository before it answers. */
  wants?: string[];
  /** What the caller should be told, such as an attachment that was cut to fit. */
  notices: string[];
  inputTokens: number;
  outputTokens: number;
  /** Absent where the price is unknown. */
  costUsd?: number;
  /** The call as it was made, for the task's transcript. */
  exchange?: Exchange;
}

export interface ModuleWriter {
  /** Waits for the model to be ready, which may take a download. */
  profile(signal?: AbortSignal): Promise<ModelProfile>;
  /** One model call. */
  write(taskId: string, brief: Brief, assignment: Assignment, call: ModelCall): Promise<Draft>;
  readonly reader: SourceReader;
}

/** A call with literal arguments and the value expected of it, each in one canonical spelling. */
export interface CallCheck {
  call: string;
  expected: string;
}

export interface TestOutline {
  name: string;
  asserts: boolean;
  source: string;
  checks: CallCheck[];
  /** Names that it uses and that nothing declares or imports. */
  unbound?: string[];
}

/** Reads requests and code without running them. */
export interface SourceReader {
  outlineTests(language: Language, tests: string): TestOutline[];
  removeTests(language: Language, tests: string, names: string[]): string;
  /** The examples that the request states, and those of later messages, which correct them. */
  examples(brief: Pick<Brief, 'language' | 'request'> & { guidance?: string[] }): CallCheck[];
  /** A printed value in the one spelling that examples have. Undefined if it is no literal. */
  asLiteral(language: Language, printed: string): string | undefined;
  examplesAsTests(language: Language, examples: CallCheck[]): string;
}
