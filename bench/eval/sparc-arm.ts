import { AgentClient } from '../../src/cli/client/agent-client';
import { remoteEndpoint } from '../../src/cli/client/endpoint';
import { stateOf, textOf, type WireTask } from '../../src/cli/client/wire';
import { messageOf } from '../../src/cli/failures';
import type { Config } from '../../src/config';
import type { JsonObject } from '../../src/domain/json';
import type { Sandbox } from '../../src/domain/ports/sandbox';
import { asExample } from '../../src/domain/sparc/agreement';
import { observe } from '../../src/domain/sparc/behaviour';
import { codeFiles, EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import type { Evidence } from '../../src/domain/judge/evidence';
import { reader } from '../../src/model/author';
import { secondsSince, type Attempt } from './results';
import type { RunFolder } from './run-folder';
import type { EvalTask } from './task';
import type { WatchedModel } from './watched-model';

/** A task's clock runs on while a run is stopped. The limits on calls and tokens stay as they are. */
const BUDGET = { maxSeconds: 365 * 24 * 3600 };

/** The user's model and sandbox, but never their server, database, keys or agent types. */
export function privateServerConfig(config: Config, dataDir: string): Config {
  const embedded = { ...config.temporal.embedded, port: 0, uiPort: 0 };
  return {
    ...config,
    role: 'all',
    host: '127.0.0.1',
    port: 0,
    dataDir,
    database: {},
    temporal: { namespace: 'default', taskQueue: 'sparc', embedded },
    worker: { ...config.worker, drainMs: 0 },
    http: {},
    agent: { dedupe: true },
    agentsFile: undefined,
  };
}

/** A failed task keeps its best attempt too. A draft is only a reply as far as it got. */
export function attemptOf(ended: WireTask, { language }: EvalTask): Attempt {
  const artifact = (name: string) =>
    ended.artifacts?.find((each) => each.name === name && !each.metadata?.draft);
  const evidence = artifact(EVIDENCE_FILE)?.parts?.[0]?.data as unknown as Evidence | undefined;
  const files = codeFiles(language);
  const code = artifact(files.final) ?? artifact(files.implementation);
  const used = ended.metadata?.currentMetrics;
  return {
    completed: stateOf(ended.status) === 'completed',
    disputes: evidence?.disputed.length ?? 0,
    modelCalls: used?.modelCalls ?? 0,
    inputTokens: used?.inputTokens ?? 0,
    outputTokens: used?.outputTokens ?? 0,
    code: code && textOf(code, ''),
    message: textOf(ended.status.message),
    question: evidence?.question && { taskId: ended.id, call: evidence.question.call },
  };
}

const clientOf = (url: string): AgentClient =>
  new AgentClient(remoteEndpoint(url), { patienceMs: 30_000, onNotice() {} });

/** Sends the request over A2A, or picks up the task that an earlier run began, and awaits its end. */
export async function throughAgent(
  { url, model, folder }: { url: string; model: WatchedModel; folder: RunFolder },
  task: EvalTask,
  options: JsonObject = {},
): Promise<Attempt> {
  const client = clientOf(url);
  const { messageId, wasSent } = folder.messageIdFor(task.id);
  const start = performance.now();
  const { task: begun } = await client.send(
    { messageId, role: 'ROLE_USER', parts: [{ text: task.request }] },
    { sparc: { ...options, language: task.language, forceTask: true, budget: BUDGET } },
  );
  if (!begun) throw new Error(`The agent opened no task for ${task.id}.`);
  await client.follow(begun.id, undefined, () => {});
  const seconds = wasSent || model.cachedTasks.has(begun.id) ? undefined : secondsSince(start);
  const attempt = attemptOf(await client.get(begun.id), task);
  if (!attempt.completed && model.failures.has(begun.id)) {
    // An outage says nothing about the method, so the next run sends the request anew.
    folder.forgetMessage(task.id);
    throw new Error(`The model failed on ${task.id}: ${messageOf(model.failures.get(begun.id))}`);
  }
  return { ...attempt, seconds };
}

/** A caller who answers a failed task's question with what the reference solution returns. */
export async function afterOneAnswer(
  { url, sandbox }: { url: string; sandbox: Sandbox },
  task: EvalTask,
  first: Attempt,
): Promise<Attempt> {
  if (!first.question || !task.solution) return first;
  const { taskId, call } = first.question;
  const reference = {
    language: task.language,
    code: task.solution,
    calls: [call],
    request: task.request,
  };
  const value = (await observe({ sandbox, reader }, reference))[call];
  if (value === undefined) return first;
  const [client, start] = [clientOf(url), performance.now()];
  const { id } = await client.retry({ taskId, guidance: asExample(call, value) });
  await client.follow(id, undefined, () => {});
  const retried = attemptOf(await client.get(id), task);
  return {
    ...retried,
    modelCalls: first.modelCalls + retried.modelCalls,
    inputTokens: first.inputTokens + retried.inputTokens,
    outputTokens: first.outputTokens + retried.outputTokens,
    seconds: first.seconds && first.seconds + secondsSince(start),
  };
}
