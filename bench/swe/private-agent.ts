import { createLogger } from '../../src/app/logging';
import { startServer, type RunningServer } from '../../src/nest/server';
import { AgentClient } from '../../src/cli/client/agent-client';
import { remoteEndpoint } from '../../src/cli/client/endpoint';
import { stateOf, textOf, type WirePart, type WireTask } from '../../src/cli/client/wire';
import { packRepository } from '../../src/cli/files/repository';
import type { Config } from '../../src/config';
import type { JsonObject } from '../../src/domain/json';
import type { RepoEvidence } from '../../src/domain/repo/evidence';
import { EVIDENCE_FILE, PATCH_FILE } from '../../src/domain/sparc/artifacts';
import { privateServerConfig } from '../eval/sparc-arm';

export interface Assignment {
  /** The same id and content pick up the task that an earlier run began. */
  messageId: string;
  folder: string;
  parts: WirePart[];
  options: JsonObject;
}

export interface Ending {
  taskId: string;
  state: string;
  message: string;
  /** Of a failed task, its best attempt. */
  patch: Buffer;
  evidence?: RepoEvidence;
  metrics: NonNullable<WireTask['metadata']>['currentMetrics'];
}

const PIECE_BYTES = 4 * 2 ** 20;
const MOST_QUESTIONS = 3;
const NO_ANSWER = 'Nobody can answer. Decide as the maintainers most likely would, and go on.';

function endingOf({ id, status, artifacts, metadata }: WireTask): Ending {
  const partsOf = (name: string): WirePart[] =>
    artifacts?.find((each) => each.name === name)?.parts ?? [];
  const bytesOf = ({ raw, text = '' }: WirePart): Buffer =>
    raw ? Buffer.from(raw, 'base64') : Buffer.from(text);
  return {
    taskId: id,
    state: stateOf(status),
    message: textOf(status.message),
    patch: Buffer.concat(partsOf(PATCH_FILE).map(bytesOf)),
    evidence: partsOf(EVIDENCE_FILE)[0]?.data as unknown as RepoEvidence | undefined,
    metrics: metadata?.currentMetrics,
  };
}

/** A server of a run's own, called over A2A as any other is. */
export class PrivateAgent {
  private readonly client: AgentClient;

  private constructor(
    private readonly server: RunningServer,
    private readonly config: Config,
  ) {
    this.client = new AgentClient(remoteEndpoint(server.url), {
      patienceMs: 60_000,
      onNotice() {},
    });
  }

  static async start(config: Config, dataDir: string): Promise<PrivateAgent> {
    const own = privateServerConfig(config, dataDir);
    const logger = createLogger({ ...config, logLevel: 'error' });
    return new PrivateAgent(await startServer(own, { logger }), own);
  }

  /** Sends a folder's files, with none of its history, and waits for the task's end. */
  async run({ messageId, folder, parts, options }: Assignment): Promise<Ending> {
    const { client, config } = this;
    const { archive } = await packRepository(folder, config.repo, config.dataDir);
    const pieces: string[] = [];
    for (let at = 0; at < archive.length; at += PIECE_BYTES)
      pieces.push(await client.upload(archive.subarray(at, at + PIECE_BYTES)));
    const sparc = { ...options, forceTask: true, repo: { pieces } };
    const { task: begun } = await client.send({ messageId, role: 'ROLE_USER', parts }, { sparc });
    if (!begun) throw new Error('the agent opened no task.');

    const taskId = begun.id;
    for (let questions = 0, after: string | undefined; ; questions++) {
      await client.follow(taskId, after, () => {});
      const task = await client.get(taskId);
      if (stateOf(task.status) !== 'input-required') return endingOf(task);
      after = await client.position(taskId);
      const reply = { messageId: `${messageId}-${after}`, taskId, parts: [{ text: NO_ANSWER }] };
      if (questions < MOST_QUESTIONS) await client.send({ ...reply, role: 'ROLE_USER' });
      else await client.cancel(taskId);
    }
  }

  close(): Promise<void> {
    return this.server.close();
  }
}
