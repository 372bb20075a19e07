import { textOf } from '../content';
import type { EarlierAnswer } from '../ports/author';
import { INTERNAL_NAMESPACE, type MemoryAddress } from '../ports/memory-store';
import type { Store } from '../ports/store';
import { hasEnded, type TaskRecord } from '../task';
import { EVIDENCE_FILE, SUMMARY_FILE } from './artifacts';

type Parts = Pick<Store, 'tasks' | 'blobs' | 'memory'>;
/** `design` names the document in the answer, if a later task may have replaced it. */
type Dated = EarlierAnswer & { at: string; design?: string; made?: string[]; lastWords?: string };

export interface CallerContext {
  caller: string;
  contextId: string;
}

const MOST_ANSWERS = 4;
const MOST_CHARACTERS = 16_000;
const DIRECT_ANSWER_TTL_SECONDS = 86_400;
const HEADER_ONLY = { includeArtifacts: false, historyLength: 0 };

/** The first of these that a task has is what it told its caller. */
const ANSWERS = ['answer.md', 'review.md', 'report.md', SUMMARY_FILE];
const DESIGNS = ['architecture.md', 'pseudocode.md', 'specification.md'];

/** Cut in the middle, since options and conclusions tend to come last. */
function shortened(text: string): string {
  if (text.length <= MOST_CHARACTERS) return text;
  const half = MOST_CHARACTERS / 2 - 10;
  return `${text.slice(0, half)}\n[…]\n${text.slice(-half)}`.replace(/\p{Cs}/gu, '');
}

const addressOf = (owner: string): MemoryAddress => ({ owner, namespace: INTERNAL_NAMESPACE });
const prefixOf = (contextId: string): string => `answer ${JSON.stringify(contextId)} `;

/** A direct answer has no task, so it is kept for a day for what follows in its context. */
export async function keepDirectAnswer(
  { memory }: Parts,
  { caller, contextId }: CallerContext,
  { request, answer }: EarlierAnswer,
  id: string,
): Promise<void> {
  // Keys are listed in rising order, and the latest must come first.
  const key = `${prefixOf(contextId)}${Number.MAX_SAFE_INTEGER - Date.now()} ${id}`;
  const data = { request: shortened(request), answer: shortened(answer) };
  await memory.put(addressOf(caller), { key, data, source: 'agent' }, DIRECT_ANSWER_TTL_SECONDS);
}

async function answerOf({ tasks, blobs }: Parts, task: TaskRecord): Promise<Dated> {
  const hashes = await tasks.artifactHashes(task.caller, task.id);
  const names = EVIDENCE_FILE in hashes ? ANSWERS : [...ANSWERS, ...DESIGNS];
  const name = names.find((it) => it in hashes);
  const hash = name && hashes[name];
  const document = hash ? await blobs.readText(task.caller, hash) : '';
  const lastWords = textOf(task.status.message ?? { parts: [] });
  return {
    at: task.createdAt,
    design: DESIGNS.find((it) => it === name),
    made: Object.keys(hashes),
    lastWords: shortened(lastWords),
    request: shortened(textOf((await tasks.message(task.id)) ?? { parts: [] })),
    answer: shortened(`${document}\n\n${lastWords}`.trim()),
  };
}

/**
 * What the referenced tasks and the context's latest tasks and direct replies answered, oldest
 * first. For a task, that is what came before it, less its own earlier attempts.
 */
export async function findEarlierAnswers(
  store: Parts,
  { caller, contextId }: CallerContext,
  referenceIds: string[],
  asking?: TaskRecord,
): Promise<EarlierAnswer[]> {
  const isEarlier = (at: string): boolean => !asking || at <= asking.createdAt;
  const hasAnswered = (task?: TaskRecord): task is TaskRecord =>
    task !== undefined && hasEnded(task.status.state);
  const latestFirst = (a: Dated, b: Dated): number => b.at.localeCompare(a.at);

  const named = [...new Set(referenceIds)].slice(0, MOST_ANSWERS);
  const referenced = await Promise.all(named.map((id) => store.tasks.get(caller, id, HEADER_ONLY)));
  const page = await store.tasks.list(caller, { contextId, limit: 20, ...HEADER_ONLY });
  const others = page.tasks
    .filter(hasAnswered)
    .filter(({ id, createdAt }) => isEarlier(createdAt) && !named.includes(id))
    .filter(({ successorId }) => successorId === undefined)
    .slice(0, MOST_ANSWERS);
  const answersOf = (tasks: TaskRecord[]): Promise<Dated[]> =>
    Promise.all(tasks.map((task) => answerOf(store, task)));
  const filter = { prefix: prefixOf(contextId), limit: MOST_ANSWERS };
  const direct = (await store.memory.list(addressOf(caller), filter))
    .map(({ data, storedAt }) => ({ ...(data as unknown as EarlierAnswer), at: storedAt }))
    .filter(({ at }) => isEarlier(at));

  const recent: Dated[] = [...(await answersOf(others)), ...direct].sort(latestFirst);
  return [...(await answersOf(referenced.filter((task) => hasAnswered(task)))), ...recent]
    .slice(0, MOST_ANSWERS)
    .sort(latestFirst)
    .map(({ request, answer, design, lastWords = '' }, index, all) => {
      const isReplaced = all.slice(0, index).some(({ made }) => design && made?.includes(design));
      return { request, answer: isReplaced ? lastWords : answer };
    })
    .reverse();
}
