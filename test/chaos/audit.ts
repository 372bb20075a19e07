import { isDeepStrictEqual } from 'node:util';
import { isTerminal, type StreamEvent } from './customer';
import type { ModelCall } from './flaky-model';
import { BATCH_ITEMS, isOnRepository, type Kind, KINDS } from './jobs';
import { LEDGER_HUNK } from './project';

/** An attempt that found no reply may take this long to reach the model. */
const LOOKUP_MS = 3000;
/** How long after a kill Temporal may still time out attempts that are alive. */
const AFTERMATH_MS = 30_000;

/** All that was seen of one ended task, from every side. */
export interface Dossier {
  kind: Kind;
  task: any;
  /** The states of a batch's children. */
  children: string[];
  /** How Temporal says that its workflow closed. */
  closedAs: string;
  /** The numbers of its events in the database. */
  stored: number[];
  /** Its events as a new stream gives them. */
  log: StreamEvent[];
  /** The number of the last event that its first answer covered. */
  from: number;
  heard: StreamEvent[];
  /** What its webhook accepted, if it has one. */
  posted?: StreamEvent[];
  calls: ModelCall[];
  /** When the reply to the call with each number was committed. */
  replies: { number: number; at: number }[];
  lossesAt: number[];
}

export const stateIn = ({ result }: StreamEvent) => result.statusUpdate?.status.state;

/**
 * These may be replaced, but only by other content: the evidence once its strength is measured, and
 * a batch's results when Temporal repeats the workflow task that timed them.
 */
const REVISED = ['evidence.json', 'results.json', 'report.md'];
const newsIn = ({ name, parts }: any) => (REVISED.includes(name) ? JSON.stringify(parts) : name);

function storedAt({ calls, replies }: Dossier, key: string) {
  const own = replies.filter(({ number }) =>
    calls.some((call) => call.number === number && call.key === key),
  );
  return own.map(({ at }) => at);
}

/** What must hold for every task, whatever was killed. */
const PROMISES = {
  'it ends as it would in peace': ({ kind, task, children }) =>
    task.status.state === `TASK_STATE_${KINDS[kind].state}` &&
    task.metadata.sparc.verdict === KINDS[kind].verdict &&
    children.filter((state) => state === 'completed').length ===
      (kind === 'batch' ? BATCH_ITEMS : 0),

  'no command landed twice, or half': ({ kind, task }) =>
    kind !== 'agent' ||
    !!task.artifacts
      ?.find(({ name }: any) => name === 'changes.patch')
      ?.parts[0].text.includes(`${LEDGER_HUNK}diff `),

  'its one terminal event is its last, and Temporal agrees': ({ task, log, closedAs }) =>
    log.findIndex((event) => isTerminal(stateIn(event))) === log.length - 1 &&
    stateIn(log.at(-1)!) === task.status.state &&
    `TASK_STATE_${closedAs.replace('LL', 'L')}` === task.status.state,

  'its stream missed and doubled no event': ({ stored, log, from, heard }) =>
    isDeepStrictEqual(
      log.map(({ id }) => id),
      stored,
    ) &&
    isDeepStrictEqual(
      heard,
      log.filter(({ id }) => id > from),
    ),

  'no repeated step wrote its news again': ({ kind, log }) => {
    const news = log.flatMap(({ result: { statusUpdate, artifactUpdate } }) => {
      if (artifactUpdate) return artifactUpdate.lastChunk ? newsIn(artifactUpdate.artifact) : [];
      // Each attempt at a repository's test run says that it begins.
      return isOnRepository(kind) ? [] : (statusUpdate.status.message?.parts[0].text ?? []);
    });
    const once = news.filter((text) => !text.startsWith('The model call will be repeated'));
    return new Set(once).size === once.length;
  },

  // Delivery is at least once. It may begin before the first answer, if that was lost.
  'its webhook got each event, in order': ({ log, from, posted }) => {
    if (!posted) return true;
    const distinct = [...new Map(posted.map((event) => [event.id, event])).values()];
    const first = Math.min(distinct[0]!.id, from + 1);
    return isDeepStrictEqual(
      distinct,
      log.filter(({ id }) => id >= first),
    );
  },

  'each whole reply is stored once, and no other': (dossier) =>
    dossier.calls.every(({ key, state, number }) =>
      state === 'whole'
        ? storedAt(dossier, key).length === 1
        : dossier.replies.every((reply) => reply.number !== number),
    ),

  'no stored reply was asked for again': (dossier) =>
    dossier.calls.every(({ key, arrivedAt }) =>
      storedAt(dossier, key).every((at) => arrivedAt <= at + LOOKUP_MS),
    ),

  'a whole reply went unstored only with the attempt that held it': (dossier) =>
    dossier.calls.every(
      ({ key, state, number, arrivedAt }) =>
        state !== 'whole' ||
        dossier.replies.some((reply) => reply.number === number) ||
        dossier.lossesAt.some(
          (at) => at > arrivedAt - AFTERMATH_MS && at < storedAt(dossier, key)[0]!,
        ),
    ),
} satisfies Record<string, (dossier: Dossier) => boolean>;

export const ALL_PROMISES = Object.keys(PROMISES);

export const brokenPromises = (dossier: Dossier) =>
  Object.entries(PROMISES).flatMap(([name, holds]) => (holds(dossier) ? [] : name));
