import type { Goal } from '../../src/domain/agent/prompts';
import type { Thread } from '../../src/domain/agent/transcript';
import type { JobKind } from '../../src/domain/repo/job';
import type { ExistingTests } from '../../src/domain/sparc/options';
import type { Phase } from '../../src/domain/sparc/phases';
import type { ProofState } from '../sparc/repo-proof';

/** A conversation and its workspace between two turns. All else is in the store. */
export interface Position {
  thread: Thread;
  changeHash?: string;
  /** The step under way. */
  goal?: Goal;
  /** About how large the conversation is. */
  tokens: number;
  /** The hashes of the caller's messages and files that the model has been shown. */
  shown: string[];
  /** How often each call has failed since the files last changed. */
  failures: Record<string, number>;
}

/** What another run needs in order to go on where this one stopped. */
export interface AgentProgress {
  phase: Phase;
  position?: Position;
  starts: Partial<Record<Phase, Position>>;
  proof?: ProofState;
  kind: JobKind;
  existingTests: ExistingTests;
  authorNotes: string[];
  /** Whether a retry of this phase goes on from `position`, and not from the phase's start. */
  isPaused: boolean;
  workerId?: string;
}
