import { z } from 'zod';

/** What one arm made of one task. */
export const Result = z.object({
  task: z.string(),
  arm: z.string(),
  /** The arm offered its program as good. */
  completed: z.boolean(),
  /** The arm's best program passes the hidden tests. */
  right: z.boolean(),
  /** Generated tests that were set aside. */
  disputes: z.number(),
  modelCalls: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** Absent when an interruption or a cached reply makes the time meaningless. */
  seconds: z.number().optional(),
  code: z.string().optional(),
  /** The arm's own last word. */
  message: z.string().optional(),
  /** The call that a failed task asks about. */
  question: z.object({ taskId: z.string(), call: z.string() }).optional(),
  hiddenFault: z.string().optional(),
});

export type Result = z.infer<typeof Result>;

/** A result before it is graded. */
export type Attempt = Omit<Result, 'task' | 'arm' | 'right' | 'hiddenFault'>;

export const SPARC_ARM = 'durable-sparc';

export const tokensOf = (used: Pick<Result, 'inputTokens' | 'outputTokens'>): number =>
  used.inputTokens + used.outputTokens;

export const secondsSince = (start: number): number => Math.round(performance.now() - start) / 1000;
