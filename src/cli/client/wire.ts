import type { Json, JsonObject } from '../../domain/json';
import type { TaskMetrics, TaskState } from '../../domain/task';
import { LIVE_STATES, TERMINAL_STATES } from '../../domain/task';

// The parts of A2A 1.0's JSON that the commands read. Empty lists and false flags may be left out.

export interface WirePart {
  text?: string;
  /** Base64. */
  raw?: string;
  url?: string;
  data?: Json;
  filename?: string;
  mediaType?: string;
}

export interface WireMessage {
  messageId: string;
  role: 'ROLE_USER' | 'ROLE_AGENT';
  parts?: WirePart[];
  taskId?: string;
  contextId?: string;
  referenceTaskIds?: string[];
  metadata?: JsonObject;
}

export interface WireArtifact {
  artifactId: string;
  name?: string;
  parts?: WirePart[];
  /** A draft is a model's reply as far as it got. */
  metadata?: { draft?: boolean };
}

export interface WireStatus {
  state: string;
  message?: WireMessage;
  timestamp?: string;
}

export interface WireMetadata {
  sparc?: { phase?: string; step?: string; successor?: string };
  memoryKey?: string;
  metrics?: TaskMetrics;
  currentMetrics?: TaskMetrics;
}

export interface WireTask {
  id: string;
  contextId?: string;
  status: WireStatus;
  artifacts?: WireArtifact[];
  history?: WireMessage[];
  metadata?: WireMetadata;
}

export interface SendResult {
  task?: WireTask;
  message?: WireMessage;
}

export interface StreamEvent extends SendResult {
  statusUpdate?: { status: WireStatus; metadata?: WireMetadata };
  artifactUpdate?: { artifact: WireArtifact; append?: boolean; lastChunk?: boolean };
}

export interface TaskList {
  tasks?: WireTask[];
  nextPageToken?: string;
  totalSize?: number;
}

export const STATES: readonly TaskState[] = [...LIVE_STATES, ...TERMINAL_STATES];

export function wireState(state: TaskState): string {
  return `TASK_STATE_${state.toUpperCase().replace('-', '_')}`;
}

export function stateOf(status: WireStatus): TaskState {
  if (status.state === 'TASK_STATE_AUTH_REQUIRED') return 'input-required';
  return STATES.find((state) => wireState(state) === status.state) ?? 'working';
}

export function isAgentsQuestion({ status, metadata }: WireTask): boolean {
  return stateOf(status) === 'input-required' && metadata?.sparc?.step === 'question';
}

export function textOf(content: { parts?: WirePart[] } | undefined, separator = '\n'): string {
  return (content?.parts ?? []).flatMap((part) => part.text ?? []).join(separator);
}

export function bytesOf({ text, raw, url, data }: WirePart): Buffer {
  if (text !== undefined) return Buffer.from(text);
  if (raw !== undefined) return Buffer.from(raw, 'base64');
  return Buffer.from(`${url ?? JSON.stringify(data ?? null, null, 2)}\n`);
}
