import { createHash } from 'node:crypto';
import type { Message, Part, StoredPart } from '../../src/domain/content';
import { PermanentError } from '../../src/domain/errors';
import type { ArtifactChange, NewEvent } from '../../src/domain/events';
import type { TaskRecord } from '../../src/domain/task';
import type { NewArtifact, TaskWrite } from '../../src/domain/task-writes';
import { currentWriter } from './current-run';

/**
 * The same for every repeat of a write within a run. Temporal repeats a lost workflow task with any
 * signals that came meanwhile, so a name may come to mean other content, which must not be dropped.
 * A chunk goes by its name alone, since text added twice would do more harm.
 */
export function keyOf(runId: string, write: TaskWrite): string {
  const content = write.kind === 'artifact' ? write.artifact.append || write.artifact : write.text;
  const digest = createHash('sha256').update(JSON.stringify([write.name, content]));
  return `${runId}:${digest.digest('hex').slice(0, 24)}`;
}

export function eventOf(task: TaskRecord, key: string, write: TaskWrite): NewEvent {
  if (write.kind === 'record') return { kind: 'message', message: agentMessage(task, key, write) };
  if (write.kind === 'status') {
    const { state, labels, metrics } = write;
    const status = {
      state,
      message: agentMessage(task, key, write),
      timestamp: new Date().toISOString(),
    };
    return { kind: 'status', status, labels, metrics };
  }
  return artifactChangeOf(write.artifact);
}

export function artifactChangeOf(given: NewArtifact): ArtifactChange<Part | StoredPart> {
  const { name, description, metadata, append = false, lastChunk = true, withdraw } = given;
  if (typeof name !== 'string' || name === '')
    throw new PermanentError('An artifact needs a name.');
  const artifact = { artifactId: name, name, description, metadata, parts: [partOf(given)] };
  const by = currentWriter();
  return { kind: 'artifact', artifact, append, lastChunk, by, ...(withdraw && { withdraw }) };
}

export function messageIdOf(key: string, { name }: { name: string }): string {
  return `${name}-${key.replace(':', '-')}`;
}

function agentMessage(
  task: TaskRecord,
  key: string,
  write: { name: string; text: string },
): Message {
  return {
    messageId: messageIdOf(key, write),
    role: 'agent',
    parts: [{ kind: 'text', text: write.text }],
    taskId: task.id,
    contextId: task.contextId,
  };
}

function partOf(artifact: NewArtifact): Part | StoredPart {
  const header = { filename: artifact.filename, mediaType: artifact.mediaType };
  if ('text' in artifact) return { ...header, kind: 'text', text: artifact.text };
  if ('data' in artifact) return { ...header, kind: 'data', data: artifact.data };
  if ('bytes' in artifact) return { ...header, kind: 'file', bytes: artifact.bytes };
  if ('url' in artifact) return { ...header, kind: 'link', url: artifact.url };
  if ('hash' in artifact) {
    return { ...header, kind: 'stored', as: artifact.as ?? 'text', hash: artifact.hash };
  }
  throw new PermanentError('An artifact needs one of text, data, bytes, url or hash.');
}
