import { z } from 'zod';
import { isRepoEvidence } from '../domain/repo/evidence';
import { clip, oneLine } from '../domain/repo/source-text';
import { EVIDENCE_FILE, PATCH_FILE } from '../domain/sparc/artifacts';
import type { Evidence } from '../domain/judge/evidence';
import { LIVE_STATES, TERMINAL_STATES, type TaskState } from '../domain/task';
import type { ClientPart, ClientStatus, ClientTask } from './backend';

// A result is read by a model, and stays in its context. So it is short, and names where the rest is.

const STATES = [...LIVE_STATES, ...TERMINAL_STATES];
const MOST_LISTED = 10;
const LINE_CHARACTERS = 300;
const MESSAGE_CHARACTERS = 4000;
const PAGE_CHARACTERS = 20_000;

export const REPORT = z.object({
  taskId: z.string(),
  contextId: z.string().optional(),
  state: z.enum(STATES),
  phase: z.string().optional(),
  verdict: z.string().optional(),
  message: z.string().describe('What the task is doing, asks, or concluded'),
  redToGreen: z
    .array(z.string())
    .optional()
    .describe('Tests that fail without the change and pass with it'),
  findings: z
    .array(
      z.object({
        kind: z.string(),
        blocks: z.boolean(),
        message: z.string(),
        path: z.string().optional(),
        line: z.number().optional(),
      }),
    )
    .optional(),
  notVerified: z.array(z.string()).optional(),
  omitted: z.string().optional().describe('What these lists leave out'),
  notes: z.array(z.string()).optional().describe('How the folder was read'),
  costUsd: z.number().optional(),
  artifacts: z.array(z.string()).optional(),
  artifact: z
    .object({ name: z.string(), text: z.string(), nextOffset: z.number().optional() })
    .optional(),
  next: z.string().optional().describe('What to do now'),
});

export type TaskReport = z.infer<typeof REPORT>;

export function stateOf({ state }: ClientStatus): TaskState {
  const plain = state.replace('TASK_STATE_', '').replace('_', '-').toLowerCase();
  return STATES.find((known) => known === plain) ?? 'working';
}

function textOfPart({ text, raw, data }: ClientPart): string {
  if (raw !== undefined) return Buffer.from(raw, 'base64').toString();
  return text ?? JSON.stringify(data, null, 1) ?? '';
}

export const textOf = (holder?: { parts?: ClientPart[] }): string =>
  (holder?.parts ?? []).map(textOfPart).join('');

const namesOf = ({ artifacts = [] }: ClientTask): string[] =>
  artifacts.map(({ name, artifactId }) => name ?? artifactId);

const firstOf = <T>(items: T[]): T[] | undefined =>
  items.length > 0 ? items.slice(0, MOST_LISTED) : undefined;

function proofOf(task: ClientTask): Partial<TaskReport> {
  const data: unknown = task.artifacts?.find(({ name }) => name === EVIDENCE_FILE)?.parts?.[0]
    ?.data;
  const { findings = [], notVerified = [] } = (data ?? {}) as Partial<Evidence>;
  const counted = isRepoEvidence(data) ? data.counted : [];
  const short = (text: string): string => oneLine(text, LINE_CHARACTERS);
  const omitted = Object.entries({ redToGreen: counted, findings, notVerified })
    .filter(([, items]) => items.length > MOST_LISTED)
    .map(([name, items]) => `${items.length - MOST_LISTED} more of ${name}`);
  const blockingFirst = findings.toSorted((a, b) => Number(b.blocks) - Number(a.blocks));
  return {
    redToGreen: firstOf(counted)?.map(short),
    findings: firstOf(blockingFirst)?.map(({ kind, blocks, message, path, line }) => ({
      kind,
      blocks,
      message: short(message),
      path,
      line,
    })),
    notVerified: firstOf(notVerified)?.map(short),
    omitted: omitted[0] && `${omitted.join(', ')}, in ${EVIDENCE_FILE}`,
  };
}

function nextStep(task: ClientTask, applyCommand?: string): string | undefined {
  const state = stateOf(task.status);
  if (state === 'input-required') return 'Answer with sparc_reply.';
  if (state === 'submitted' || state === 'working') {
    return 'The task goes on. Call sparc_status with this taskId to wait for it.';
  }
  const names = namesOf(task);
  if (names.length === 0) return undefined;
  const read = 'To read an artifact, give sparc_status its name.';
  // A check's patch is the caller's own, and is often in the work tree already.
  const isNewPatch = names.includes(PATCH_FILE) && task.metadata?.sparc?.phase !== undefined;
  return state === 'completed' && isNewPatch && !names.includes('review.md') && applyCommand
    ? `No file has been changed yet. To apply ${PATCH_FILE}, run: ${applyCommand}\n${read}`
    : read;
}

export function reportOf(task: ClientTask, applyCommand?: string): TaskReport {
  const { sparc, metrics } = task.metadata ?? {};
  const state = stateOf(task.status);
  const names = namesOf(task);
  // The list has these lines already.
  const message = textOf(task.status.message).replace(/\nNot verified: .*/g, '');
  return {
    taskId: task.id,
    contextId: task.contextId,
    state,
    phase: state === 'completed' ? undefined : sparc?.phase,
    verdict: sparc?.verdict ?? undefined,
    message: clip(message, MESSAGE_CHARACTERS),
    ...proofOf(task),
    costUsd: metrics?.costUsd,
    artifacts: names[0] === undefined ? undefined : names,
    next: nextStep(task, applyCommand),
  };
}

/** One page of an artifact, in place of all that an earlier result has said. */
export function pageOf(task: ClientTask, name: string, offset = 0): TaskReport {
  const names = namesOf(task);
  const artifact = task.artifacts?.[names.indexOf(name)];
  if (!artifact) {
    const has = names.length > 0 ? `It has ${names.join(', ')}.` : 'It has none yet.';
    throw new Error(`Task ${task.id} has no artifact of that name. ${has}`);
  }
  const text = textOf(artifact);
  // A page does not end inside a surrogate pair.
  const end =
    offset + PAGE_CHARACTERS - Number(text.codePointAt(offset + PAGE_CHARACTERS - 1)! > 0xffff);
  const { taskId, state, verdict, message } = reportOf(task);
  return {
    taskId,
    state,
    verdict,
    message: oneLine(message, LINE_CHARACTERS),
    artifact: {
      name,
      text: text.slice(offset, end),
      nextOffset: end < text.length ? end : undefined,
    },
  };
}
