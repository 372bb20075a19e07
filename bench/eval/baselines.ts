import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ModelBusyError } from '../../src/domain/errors';
import type { Model, ModelReply, ModelRequest } from '../../src/domain/ports/model';
import type { Sandbox } from '../../src/domain/ports/sandbox';
import { mendCode, readCode } from '../../src/model/reading';
import { baselinePrompt, type Failure } from './baseline-prompt';
import { exampleTests, grade } from './grading';
import { secondsSince, tokensOf, type Attempt } from './results';
import type { EvalTask } from './task';
import type { WatchedModel } from './watched-model';

const TRIES_WHILE_BUSY = 8;
/** Ends the retries on a model that reports no token counts. */
const MOST_DRAWS = 100;

async function generate(model: Model, request: ModelRequest): Promise<ModelReply> {
  for (let tries = 1; ; tries++) {
    try {
      return await model.generate(request);
    } catch (error) {
      if (!(error instanceof ModelBusyError) || tries === TRIES_WHILE_BUSY) throw error;
      await sleep(error.retryAfterMs ?? 250 * 2 ** tries);
    }
  }
}

/**
 * One more model call, added to what `before` used. Its reply is read as the product reads one.
 * A draw that the product has just made is not made again, but its tokens and time count.
 */
async function drawAfter(
  before: Omit<Attempt, 'code'>,
  model: WatchedModel,
  task: EvalTask,
  taskId: string,
  failure?: Failure,
): Promise<Attempt> {
  const { names, ...prompt } = baselinePrompt(
    task,
    await model.prepare(),
    before.modelCalls,
    failure,
  );
  const request: ModelRequest = { taskId, step: 'green', ...prompt };
  const recalled = model.recall(request);
  const reply = recalled ?? (await generate(model, request));
  const target = { language: task.language, names };
  const code = readCode(
    prompt.prefix ? `${prompt.prefix}${reply.text}\n\`\`\`` : reply.text,
    target,
  );
  return {
    code: code && mendCode(code, target),
    completed: code !== undefined,
    disputes: 0,
    modelCalls: before.modelCalls + 1,
    inputTokens: before.inputTokens + reply.inputTokens,
    outputTokens: before.outputTokens + reply.outputTokens,
    seconds:
      before.seconds === undefined
        ? undefined
        : before.seconds + (recalled?.durationMs ?? 0) / 1000,
  };
}

function totalSeconds({ seconds }: Attempt, isCached: boolean, start: number): number | undefined {
  return isCached || seconds === undefined ? undefined : seconds + secondsSince(start);
}

/** One greedy draw. It checks nothing, so it offers whatever program it gets. */
export async function onePrompt(model: WatchedModel, task: EvalTask): Promise<Attempt> {
  const [taskId, start] = [randomUUID(), performance.now()];
  const nothing = { completed: false, disputes: 0, modelCalls: 0, inputTokens: 0, outputTokens: 0 };
  const attempt = await drawAfter({ ...nothing, seconds: 0 }, model, task, taskId);
  return { ...attempt, seconds: totalSeconds(attempt, model.cachedTasks.has(taskId), start) };
}

/**
 * Goes on from `first` until a program passes the request's examples or `tokenBudget` is spent. The
 * last draw may overshoot. The best program is the earliest of those that pass the most examples.
 */
export async function withRetries(
  { model, sandbox }: { model: WatchedModel; sandbox: Sandbox },
  task: EvalTask,
  first: Attempt,
  tokenBudget: number,
): Promise<Attempt> {
  const [taskId, start] = [randomUUID(), performance.now()];
  const tests = exampleTests(task);
  let best: { code?: string; passed: number; allPass: boolean } = { passed: -1, allPass: false };
  let latest = first;
  for (;;) {
    const { code } = latest;
    let failure: Failure | undefined;
    if (code !== undefined) {
      const { fault, ...score } = tests
        ? await grade(sandbox, { language: task.language, code, tests })
        : { allPass: true, passed: 0, fault: undefined };
      if (score.allPass || score.passed > best.passed) best = { code, ...score };
      if (fault) failure = { code, fault };
    }
    if (best.allPass || tokensOf(latest) >= tokenBudget || latest.modelCalls >= MOST_DRAWS) break;
    latest = await drawAfter(latest, model, task, taskId, failure);
  }
  return {
    ...latest,
    code: best.code,
    completed: best.allPass,
    seconds: totalSeconds(latest, model.cachedTasks.has(taskId), start),
  };
}
