import { AgentClient } from '../../src/cli/client/agent-client';
import { remoteEndpoint } from '../../src/cli/client/endpoint';
import { stateOf, textOf, type WireTask } from '../../src/cli/client/wire';
import { messageOf } from '../../src/cli/failures';
import { PATCH_FILE } from '../../src/domain/sparc/artifacts';
import type { Rig } from '../eval/experiment';
import { secondsSince, type Attempt } from '../eval/results';
import { asImplementation, type BuggyTask } from './buggy-tasks';
import { GitRepository } from './git-repository';

export interface Fixing {
  maxSeconds: number;
  refinementOnly?: boolean;
  onStatus: (seconds: number, text: string) => void;
}

function attemptOf(ended: WireTask, task: BuggyTask, repository: GitRepository): Attempt {
  const patch = ended.artifacts?.find(({ name }) => name === PATCH_FILE);
  if (patch) repository.apply(textOf(patch, ''));
  const used = ended.metadata?.currentMetrics;
  return {
    completed: stateOf(ended.status) === 'completed',
    disputes: 0,
    modelCalls: used?.modelCalls ?? 0,
    inputTokens: used?.inputTokens ?? 0,
    outputTokens: used?.outputTokens ?? 0,
    code: patch && asImplementation(task, repository.read(task.path)),
    message: textOf(ended.status.message),
  };
}

/** Sends the repository as a git bundle over A2A, and applies the patch that comes back with git. */
export async function fix(
  { url, model, folder }: Rig,
  task: BuggyTask,
  { maxSeconds, refinementOnly, onStatus }: Fixing,
): Promise<Attempt> {
  const client = new AgentClient(remoteEndpoint(url), { patienceMs: 30_000, onNotice() {} });
  const repository = new GitRepository(task.files);
  try {
    const { messageId, wasSent } = folder.messageIdFor(task.id);
    const bundle = { filename: 'repository.bundle', raw: repository.bundle().toString('base64') };
    const start = performance.now();
    const { task: begun } = await client.send(
      { messageId, role: 'ROLE_USER', parts: [{ text: task.request }, bundle] },
      {
        sparc: {
          job: 'fix',
          budget: { maxSeconds },
          ...(refinementOnly && { sparcPhase: 'refinement' }),
        },
      },
    );
    if (!begun) throw new Error(`The agent opened no task for ${task.id}.`);
    await client.follow(begun.id, undefined, ({ statusUpdate }) => {
      if (statusUpdate) onStatus(secondsSince(start), textOf(statusUpdate.status.message));
    });
    const seconds = wasSent ? undefined : secondsSince(start);
    const attempt = attemptOf(await client.get(begun.id), task, repository);
    if (!attempt.completed && model.failures.has(begun.id)) {
      // An outage says nothing about the method, so the next run sends the request anew.
      folder.forgetMessage(task.id);
      throw new Error(`The model failed on ${task.id}: ${messageOf(model.failures.get(begun.id))}`);
    }
    return { ...attempt, seconds };
  } finally {
    repository.remove();
  }
}
