import {
  CHUNK_CODE,
  CHUNK_REFACTORED,
  CHUNK_REQUEST,
  CHUNK_TESTS,
  fenced,
  type ModelCallRecord,
  type Script,
} from '../support/scripted-model';

/** What each client asks: a task, a follow-up in its context, and a task that it cancels. */
export const REQUESTS = {
  first: CHUNK_REQUEST,
  followUp: 'Now also throw a RangeError when the size is below 1.',
  endless: 'Write a function that the model never finishes.',
};

/** What a client saw of one streamed task, with states spelled as in A2A 0.3. */
export interface Seen {
  id: string;
  contextId: string;
  states: string[];
  /** The artifacts, put together from the stream's chunks. */
  streamed: Record<string, unknown>;
  /** The artifacts of a later get. */
  stored: Record<string, unknown>;
  /** The state in the answer to a cancel. */
  canceled?: string;
}

export type Conversation = Record<keyof typeof REQUESTS, Seen>;

export const GUARDED_CODE = CHUNK_REFACTORED.replace(
  '  const groups',
  "  if (size < 1) throw new RangeError('size must be at least 1');\n  const groups",
);

const GUARDED_TESTS = `${CHUNK_TESTS}test('R1: refuses size zero', () => {
  assert.throws(() => chunk([], 0), RangeError);
});
`;

const byRequest = (first: string, followUp: string) => (call: ModelCallRecord) =>
  fenced(call.prompt.includes(REQUESTS.followUp) ? followUp : first);

export const CONVERSATION_SCRIPT: Script = {
  specification: ({ prompt }) =>
    prompt.includes(REQUESTS.endless)
      ? new Promise(() => undefined)
      : '1. Groups hold `size` items, in order.\n2. The last group may be shorter.\n',
  red: byRequest(CHUNK_TESTS, GUARDED_TESTS),
  green: byRequest(CHUNK_CODE, GUARDED_CODE),
  refactor: byRequest(CHUNK_REFACTORED, GUARDED_CODE),
};
