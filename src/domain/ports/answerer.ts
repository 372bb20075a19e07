import type { Phase } from '../sparc/phases';

export interface Question {
  /** Attributes the call, in place of a task id. */
  id: string;
  text: string;
  viewpoint?: Phase;
  conventions: string[];
}

/** Answers a question at once, with no task. */
export interface Answerer {
  answer(question: Question, signal?: AbortSignal): Promise<string>;
}
