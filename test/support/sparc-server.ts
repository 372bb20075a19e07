import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createActivities } from '../../activities';
import type { AgentOptions } from '../../src/a2a';
import type { Logger } from '../../src/domain/ports/logger';
import type { Model } from '../../src/domain/ports/model';
import type { Evidence } from '../../src/domain/judge/evidence';
import type { HttpOptions } from '../../src/http';
import { createModel } from '../../src/model';
import { createAuthor } from '../../src/model/author';
import { loadReaders } from '../../src/model/reading';
import { createRepoAuthor } from '../../src/model/repo/author';
import { createSnapshots, REPO_DEFAULTS } from '../../src/workspace';
import { guardSecrets, secrets } from '../../src/secrets';
import { createProjectRunner, type RepoTestSettings } from '../../src/toolchains';
import { createTools, type OwnTools } from '../../src/tools';
import { createSandbox, DEFAULTS, type SandboxSettings } from '../../src/sandbox';
import { useFewestReruns } from './fewest-reruns';
import { SHARED_CACHE } from './shared-cache';
import { shareRuns } from './shared-runs';
import { eventually, type HarnessOptions, startTaskHarness } from './task-harness';
import { serveAgent } from './protocol-server';
import { CHUNK_REQUEST, type Script, startScriptedModel } from './scripted-model';

export interface SparcServerOptions extends Pick<
  HarnessOptions,
  'worker' | 'reconciler' | 'database'
> {
  /** For every task without a script of its own. */
  script?: Script;
  sandbox?: Partial<SandboxSettings>;
  /** Runs a program again although another task has run the very same. */
  freshRuns?: boolean;
  repoTests?: Partial<RepoTestSettings>;
  repoAllow?: string[];
  /** In place of the scripted server, for a model that takes a prefix. */
  client?: Model;
  contextTokens?: number;
  /** The scripted model calls tools, so that a repository goes to the agent. */
  callsTools?: boolean;
  agent?: Partial<AgentOptions>;
  http?: HttpOptions;
}

export interface Sending {
  /** Default: CHUNK_REQUEST. */
  text?: string;
  /** The task options, sent as `metadata.sparc`. */
  options?: object;
  /** File parts, by name. */
  files?: Record<string, string | Uint8Array>;
  /** Replies for this task alone, so that tasks can run side by side. */
  script?: Script;
  /** Further fields of the message, such as `contextId` or `taskId`. */
  message?: object;
  /** Further fields of `params.metadata`. */
  metadata?: object;
  headers?: Record<string, string>;
}

/** A task as A2A 0.3 shows it. */
export type ShownTask = any;

export const textOfParts = (holder?: { parts: any[] }): string =>
  (holder?.parts ?? []).map((part) => part.text ?? '').join('');

export const messageOf = (task: ShownTask) => textOfParts(task.status.message);

export const artifactNames = (task: ShownTask): string[] =>
  (task.artifacts ?? []).map(({ name }: any) => name);

export function artifactOf(task: ShownTask, name: string) {
  const artifact = task.artifacts?.find((each: any) => each.name === name);
  if (artifact) return artifact;
  throw new Error(`No ${name} among [${artifactNames(task)}]. The task says: ${messageOf(task)}`);
}

export const artifactText = (task: ShownTask, name: string) => textOfParts(artifactOf(task, name));

export const evidenceOf = (task: ShownTask): Evidence =>
  artifactOf(task, 'evidence.json').parts[0].data;

export function paramsOf({ text = CHUNK_REQUEST, options, files = {}, ...rest }: Sending = {}) {
  const fileParts = Object.entries(files).map(([name, content]) => ({
    kind: 'file',
    file: { name, bytes: Buffer.from(content).toString('base64') },
  }));
  const parts = [{ kind: 'text', text }, ...fileParts];
  return {
    message: { kind: 'message', role: 'user', messageId: randomUUID(), parts, ...rest.message },
    metadata: { sparc: options, ...rest.metadata },
  };
}

export type SparcServer = Awaited<ReturnType<typeof startSparcServer>>;

/** The whole agent in one process. Only the model's replies are scripted. Calls speak A2A 0.3. */
export async function startSparcServer(options: SparcServerOptions = {}) {
  const model = await startScriptedModel(options.script);
  const log = (level: keyof Logger) => (message: string, context?: any) =>
    harness.logger[level](message, context);
  const logger = { debug: log('debug'), info: log('info'), warn: log('warn'), error: log('error') };
  const { contextTokens, callsTools = false } = options;
  const client =
    options.client ??
    createModel(
      {
        name: model.env.SPARC_MODEL,
        url: model.url,
        contextTokens,
        callsTools,
        cacheDir: tmpdir(),
      },
      logger,
    );
  await loadReaders();
  const author = createAuthor(client);
  const sandbox = createSandbox(
    { ...DEFAULTS, timeLimitMs: 30_000, searchPath: process.env.PATH ?? '', ...options.sandbox },
    logger,
  );
  if (!options.freshRuns) shareRuns(sandbox, options.sandbox);
  useFewestReruns();
  const { repoAllow = [] } = options;
  const places = {
    cacheDir: mkdtempSync(join(tmpdir(), 'sparc-cache-')),
    searchPath: process.env.PATH,
  };
  const projectRunner = createProjectRunner(
    { ...places, cacheDir: SHARED_CACHE, ...options.repoTests },
    logger,
  );
  const repoAuthor = createRepoAuthor(client, author);
  const workersTools: OwnTools[] = [];
  const harness = await startTaskHarness({
    worker: options.worker,
    reconciler: options.reconciler,
    database: options.database,
    activities: ({ store, logger, workerId }) => {
      const settings = { ...REPO_DEFAULTS, ...places, allow: repoAllow };
      const snapshots = createSnapshots(settings, store.blobs, logger);
      const tools = createTools({ runner: projectRunner, secrets, settings, logger }, workerId);
      workersTools.push(tools);
      return createActivities({
        tools,
        store,
        model: client,
        author,
        sandbox,
        repoAuthor,
        logger,
        ...guardSecrets({ snapshots, projectRunner }),
      });
    },
  });
  const agentOptions = { skills: [], answerer: author, settings: { repoAllow }, ...options.agent };
  const api = await serveAgent(harness, agentOptions, options.http);
  let { worker } = harness;

  /** Gives the result, and throws an error with the JSON-RPC `code` and `data`. */
  async function call(method: string, params?: unknown, headers = {}): Promise<any> {
    const { result, error } = await api.rpc(method, params, headers);
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  }

  /** Starts a task without waiting for it. */
  function send(sending: Sending = {}): Promise<ShownTask> {
    const sent = call('message/send', paramsOf(sending), sending.headers);
    if (sending.script) {
      const taskId = sent.then(({ id }) => id);
      model.useFor(taskId, sending.script);
    }
    return sent;
  }

  const get = (id: string, headers = {}): Promise<ShownTask> => call('tasks/get', { id }, headers);

  /** Waits until the task has ended or asks for input. */
  async function settled(id: string, headers = {}): Promise<ShownTask> {
    await eventually(async () => {
      const { status } = (await harness.store.tasks.record(id))!;
      return !['submitted', 'working'].includes(status.state);
    }, 230_000);
    return get(id, headers);
  }

  return {
    url: api.url,
    api,
    harness,
    model,
    sandbox,
    projectRunner,
    call,
    send,
    get,
    settled,
    run: async (sending: Sending = {}) => settled((await send(sending)).id, sending.headers),

    reply: (task: ShownTask, text: string, sending: Sending = {}) =>
      send({ ...sending, text, message: { taskId: task.id, ...sending.message } }),

    /** The task's model calls, in order; with a step, only that one's. */
    callsOf: (task: ShownTask, step?: string) =>
      model.calls.filter((each) => each.taskId === task.id && (!step || each.step === step)),

    /** The text of every status that the task has had. */
    async statusesOf(task: ShownTask): Promise<string[]> {
      const events = await harness.events(task.id);
      return events.flatMap((event: any) =>
        event.kind === 'status' ? [textOfParts(event.status.message)] : [],
      );
    },

    /** Stops the worker at once, runs `meanwhile`, and starts a new one with nothing cached. */
    async restartWorker(meanwhile?: () => unknown) {
      await worker?.stop();
      await meanwhile?.();
      worker = await harness.startWorker();
    },

    async close() {
      await api.close();
      await harness.close();
      await Promise.all(workersTools.map((tools) => tools.close()));
      await Promise.all([sandbox.close(), client.close(), model.close()]);
      rmSync(places.cacheDir, { recursive: true, force: true });
    },
  };
}
