import type { WireArtifact, WireMetadata, WireTask } from '../../src/cli/client/wire';
import { textOf } from '../../src/cli/client/wire';
import type { RepoEvidence } from '../../src/domain/repo/evidence';
import { EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import type { Evidence } from '../../src/domain/judge/evidence';

export type AnyEvidence = Evidence | RepoEvidence;

export type Labels = NonNullable<WireMetadata['sparc']> & {
  verdict?: string | null;
  skill?: string;
  agentType?: string;
  temporalUrl?: string;
  predecessor?: string;
};

export const labelsOf = (task: WireTask): Labels => task.metadata?.sparc ?? {};

export const isCheck = (task: WireTask): boolean => labelsOf(task).skill === 'check';

export const nameOf = ({ name, artifactId }: WireArtifact): string => name ?? artifactId;

export const artifactOf = (task: WireTask, name: string): WireArtifact | undefined =>
  task.artifacts?.find((artifact) => nameOf(artifact) === name);

export function evidenceOf(task: WireTask): AnyEvidence | undefined {
  const data = artifactOf(task, EVIDENCE_FILE)?.parts?.[0]?.data as AnyEvidence | undefined;
  // A skill of the operator's own may use the name for something else.
  return data?.formatVersion === 1 && Array.isArray(data.runs) ? data : undefined;
}

/** The first line of the request, or else the names of its files. */
export function titleOf({ history = [] }: WireTask): string {
  const request = history.find(({ role }) => role === 'ROLE_USER');
  const [line] = textOf(request).trim().slice(0, 300).split('\n');
  const files = (request?.parts ?? []).flatMap(({ filename }) => filename ?? []);
  return line?.replace(/^#+ /, '') || files.join(', ') || 'Untitled';
}

const bytesOf = (base64: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

export function contentOf({ parts = [] }: WireArtifact): (string | Uint8Array<ArrayBuffer>)[] {
  return parts.map(({ text, raw, data, url }) => {
    if (raw !== undefined) return bytesOf(raw);
    return text ?? url ?? `${JSON.stringify(data, null, 2)}\n`;
  });
}

export function readableTextOf(artifact: WireArtifact): string {
  return contentOf(artifact)
    .map((piece) => (typeof piece === 'string' ? piece : new TextDecoder().decode(piece)))
    .join('');
}
