import type { Json, JsonObject } from './json';

interface PartHeader {
  filename?: string;
  mediaType?: string;
  metadata?: JsonObject;
}

/** One piece of a message or artifact. `bytes` is base64. */
export type Part = PartHeader &
  (
    | { kind: 'text'; text: string }
    | { kind: 'data'; data: Json }
    | { kind: 'file'; bytes: string }
    | { kind: 'link'; url: string }
  );

/** A part whose content lies in the blob store: text as UTF-8, data as JSON, a file as is. */
export type StoredPart = PartHeader & {
  kind: 'stored';
  as: 'text' | 'data' | 'file';
  hash: string;
};

export interface Message {
  messageId: string;
  role: 'user' | 'agent';
  parts: Part[];
  taskId?: string;
  contextId?: string;
  referenceTaskIds?: string[];
  extensions?: string[];
  metadata?: JsonObject;
}

/** An artifact's id is its name unless a skill chooses another, so writing a name again replaces it. */
export interface Artifact<P = Part> {
  artifactId: string;
  name: string;
  description?: string;
  parts: P[];
  metadata?: JsonObject;
}

/** Artifact names mapped to the SHA-256 of their content in the blob store. */
export type ArtifactHashes = Record<string, string>;

export function textOf(content: { parts: Part[] }): string {
  return content.parts.flatMap((part) => (part.kind === 'text' ? [part.text] : [])).join('\n');
}

/** Text in a workflow's payload: short text itself, anything else by its hash in the blob store. */
export type TextRef = string | { hash: string };
