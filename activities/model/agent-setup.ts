import { openingOf, section } from '../../src/domain/agent/opening';
import { REMARKS, SYSTEM, TRIAGE } from '../../src/domain/agent/prompts';
import { PermanentError, refusalOf } from '../../src/domain/errors';
import type { Brief } from '../../src/domain/ports/author';
import type { ModelStep, ModelUsage } from '../../src/domain/ports/model';
import { REPO_JOBS, type JobKind } from '../../src/domain/repo/job';
import { clip } from '../../src/domain/repo/source-text';
import { conventionsOf } from '../../src/domain/repo/survey';
import type { Engine } from '../../src/domain/sparc/options';
import type { TextRef } from '../../src/domain/content';
import { exchangeOf } from '../../src/domain/task-transcript';
import type { SparcDependencies } from '../dependencies';
import { whileHeartbeating } from '../heartbeat';
import { withRepo, type ProjectRef } from '../open-repo';
import type { Attachment } from '../task/attachments';
import { TaskFiles } from '../task/task-files';
import { payOnce } from './paid-call';
import { recordExchange, type Transcripts } from './transcripts';
import type { OnMainQueue, OnModelQueue, Quick } from '../queues';

export interface Opening {
  step: ModelStep;
  brief: Brief<TextRef>;
  directory?: string;
  baseResult?: string;
  patchHash?: string;
}

export interface AgentSetupActivities {
  /** `needsSandbox` is false for a task that `steps` could do with nothing run. */
  chooseEngine(asked: Engine, needsSandbox: boolean): OnMainQueue<'agent' | 'steps'>;
  /** Sees the request alone, so that the model has no motive to pick the easier job. */
  triage(ref: ProjectRef, request: TextRef): OnModelQueue<{ job?: JobKind; usage: ModelUsage }>;
  /** Gives the head of a new conversation. */
  openConversation(ref: ProjectRef, opening: Opening): OnMainQueue<string>;
  /** What the caller has sent, as one stored text for the model. */
  describeMessages(
    ref: ProjectRef,
    guidance: TextRef[],
    attachments: Attachment[],
  ): OnMainQueue<string>;
  /** Keeps where the agent stands, for a retry. */
  saveProgress(progress: object): Quick<void>;
  /** What an earlier attempt saved. All that it names is stored again, to outlive that attempt. */
  recallProgress(taskId: string): Quick<object | undefined>;
}

const PROGRESS_KEY = 'agent-progress';
const TRIAGED_CHARACTERS = 8000;
const TRIAGE_TOKENS = 20;

export function createAgentSetupActivities(
  deps: SparcDependencies,
  transcripts: Transcripts,
): AgentSetupActivities {
  const { store, model, projectRunner } = deps;

  /** Oldest first. A task saves again if a late message has made it go on. */
  async function savedBy(taskId: string): Promise<string[]> {
    const hashes: string[] = [];
    for (;;) {
      const hash = await store.replies.get(taskId, `${PROGRESS_KEY}:${hashes.length}`);
      if (typeof hash !== 'string') return hashes;
      hashes.push(hash);
    }
  }

  async function callsTools(taskId: string, signal: AbortSignal): Promise<boolean> {
    if (!model.converse) return false;
    const profile = await deps.author.profile(signal);
    return profile.callsTools ?? (await model.probeTools?.(taskId, { signal })) ?? false;
  }

  return {
    chooseEngine: (asked, needsSandbox) =>
      whileHeartbeating(async (signal) => {
        const { task } = await TaskFiles.open(store);
        const knownNotTo =
          !model.converse || (await deps.author.profile(signal)).callsTools === false;
        if (asked === 'agent' && knownNotTo) {
          throw new PermanentError(
            'the engine "agent" needs a model that calls tools, and this one does not. Choose another SPARC_MODEL, or the engine "steps".',
          );
        }
        if (asked === 'auto' && !(await callsTools(task.id, signal))) return 'steps';
        const sandbox = await projectRunner.health();
        if (sandbox.ok) return 'agent';
        if (asked === 'auto' && !needsSandbox) return 'steps';
        throw new PermanentError(`the agent's commands run only in the sandbox. ${sandbox.detail}`);
      }),

    triage: (ref, request) =>
      withRepo(deps, ref, async ({ files, base, signal }) => {
        const asked = (await deps.secrets.of(base)).strike(await files.resolve(request));
        const prompt = section('The request:', clip(asked, TRIAGED_CHARACTERS)).join('');
        const call = { step: 'triage', system: TRIAGE, prompt, maxTokens: TRIAGE_TOKENS } as const;
        const reply = await payOnce(store, { files, key: 'triage', signal }, () =>
          model.generate({ ...call, taskId: files.task.id, temperature: 0 }, { signal }),
        );
        const exchange = exchangeOf(call, reply);
        await recordExchange(files, 'triage', exchange);
        const words: string[] = reply.text.toLowerCase().match(/[a-z]+(?:-[a-z]+)?/g) ?? [];
        const job = words.find((word): word is JobKind => REPO_JOBS.some((name) => name === word));
        return { job, usage: exchange.usage };
      }),

    openConversation: (ref, { step, brief, directory, baseResult, patchHash }) =>
      withRepo(deps, ref, async ({ files, base }) => {
        const secrets = await deps.secrets.of(base);
        const shown = base.files.filter(({ path }) => !secrets.hiddenFiles.has(path));
        const path = conventionsOf(base, new Set(shown.map((file) => file.path)), directory ?? '');
        // A guide for people is long, and the agent can read it if it needs to.
        const isForAgents = path !== undefined && !path.endsWith('CONTRIBUTING.md');
        const notes = isForAgents ? { path, text: (await base.readText(path)) ?? '' } : undefined;
        const opening = openingOf({
          brief: await files.resolve<Brief>({
            ...brief,
            attachments: [],
            callerTests: [],
            guidance: [],
          }),
          files: shown,
          notes,
          directory,
          plan: ref.plan,
          baseResult,
          patch: await files.readIfAny(patchHash),
        });
        // A request or a pasted log may quote the repository's secrets, too.
        const text = secrets.strike(opening);
        const previous = await transcripts.append(files, { step, role: 'system', text: SYSTEM });
        return transcripts.append(files, { previous, step, role: 'user', text, mark: 'opening' });
      }),

    describeMessages: (ref, guidance, attachments) =>
      withRepo(deps, ref, async ({ files, base }) => {
        const said = await files.resolve<string[]>(guidance);
        const attached = await files.resolve<{ name: string; text: string }[]>(attachments);
        const sections = [
          ...attached.flatMap(({ name, text }) => section(`The caller attached ${name}:`, text)),
          ...said.map((text) => `${REMARKS.fromCaller}\n${text}`),
        ];
        return files.put((await deps.secrets.of(base)).strike(sections.join('\n\n')));
      }),

    async saveProgress(progress) {
      const files = await TaskFiles.open(store);
      const { length } = await savedBy(files.task.id);
      await store.replies.put(
        files.task.id,
        `${PROGRESS_KEY}:${length}`,
        await files.putJson(progress),
      );
    },

    async recallProgress(taskId) {
      const files = await TaskFiles.open(store);
      let hash: string | undefined;
      // An attempt that ended before its agent began has saved nothing.
      for (
        let id: string | undefined = taskId;
        id && !hash;
        id = (await store.tasks.record(id))?.predecessorId
      ) {
        hash = (await savedBy(id)).at(-1);
      }
      if (!hash) return undefined;
      const json = await files.read(hash);
      const heads = new Set(
        [...json.matchAll(/"head":"([\da-f]{64})"/g)].map(([, head = '']) => head),
      );
      const copied = new Set<string | undefined>();
      for (const head of heads) {
        const entries = await transcripts.upTo(files, head);
        const hashes = [...entries.slice(1).map(({ previous }) => previous), head];
        for (const [at, entry] of entries.entries()) {
          if (!copied.has(hashes[at])) await transcripts.append(files, entry);
          copied.add(hashes[at]);
        }
      }
      for (const [, named = ''] of json.matchAll(/"([\da-f]{64})"/g)) {
        await deps.snapshots.storeAgain(files.task.caller, named).catch(refusalOf);
      }
      return JSON.parse(json) as object;
    },
  };
}
