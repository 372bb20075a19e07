import type { JsonObject } from '../json';
import { EXTENSIONS, type Language } from '../language';
import type { Phase } from './phases';

export const EVIDENCE_FILE = 'evidence.json';
export const PATCH_FILE = 'changes.patch';
export const SUMMARY_FILE = 'pull-request.md';

export interface CodeFiles {
  tests: string;
  /** The generated tests without those that were set aside. */
  undisputed: string;
  examples: string;
  implementation: string;
  final: string;
}

export function codeFiles(language: Language): CodeFiles {
  const extension = EXTENSIONS[language];
  return {
    tests: `tests.${extension}`,
    undisputed: `undisputed_tests.${extension}`,
    examples: `examples.${extension}`,
    implementation: `implementation.${extension}`,
    final: `final_implementation.${extension}`,
  };
}

/** A candidate that is delivered because it overrules a generated test. */
export function witnessFile(language: Language, number: number): string {
  return `witness_${number}.${EXTENSIONS[language]}`;
}

/** A candidate that is delivered as one of the answers to a question. */
export function candidateFile(language: Language, number: number): string {
  return `candidate_${number}.${EXTENSIONS[language]}`;
}

export function isCallerTest(name: string): boolean {
  return /\.test\.[jt]s$|^test_.*\.py$/i.test(name);
}

const DOCUMENTS = new Map<string, Phase>([
  ['specification.md', 'specification'],
  ['pseudocode.md', 'pseudocode'],
  ['architecture.md', 'architecture'],
  ['README.md', 'completion'],
  [SUMMARY_FILE, 'completion'],
  ['answer.md', 'completion'],
  ['review.md', 'completion'],
]);

export function phaseOfArtifact(name: string): Phase {
  return DOCUMENTS.get(name) ?? 'refinement';
}

export interface ArtifactHeader {
  name: string;
  mediaType: string;
  metadata: JsonObject;
}

export function artifactHeader(name: string): ArtifactHeader {
  const phase = phaseOfArtifact(name);
  const header = (mediaType: string, type: string): ArtifactHeader => ({
    name,
    mediaType,
    metadata: { type, phase },
  });
  if (DOCUMENTS.has(name)) return header('text/markdown', phase);
  if (name === EVIDENCE_FILE) return header('application/json', 'evidence');
  if (name === PATCH_FILE) return header('text/x-diff', 'patch');
  if (/^(?:witness|candidate)_\d+\.\w+$/.test(name)) return header('text/plain', phase);
  return header('text/plain', /^(?:final_)?implementation\.\w+$/.test(name) ? 'code' : 'test');
}
