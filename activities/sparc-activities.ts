import { createCheckActivities, type CheckActivities } from './judge/check';
import { createAnalysisActivities, type AnalysisActivities } from './batch/analysis';
import { createMergingActivities, type MergingActivities } from './batch/merging';
import { createOptimizationActivities, type OptimizationActivities } from './batch/optimization';
import { createBaseActivities, type BaseActivities } from './judge/repo/base';
import { createDeliveryActivities, type DeliveryActivities } from './judge/repo/delivery';
import { createGateActivities, type GateActivities } from './judge/repo/gates';
import type { SparcDependencies } from './dependencies';
import { createDocumentActivities, type DocumentActivities } from './model/documents';
import { createRepoEditActivities, type RepoEditActivities } from './model/repo-edits';
import { createJudgingActivities, type JudgingActivities } from './judge/module/judging';
import { createAgentSetupActivities, type AgentSetupActivities } from './model/agent-setup';
import { createConversationActivities, type ConversationActivities } from './model/conversation';
import { Transcripts } from './model/transcripts';
import { createToolActivities, type ToolActivities } from './tools';
import { createDraftingActivities, type DraftingActivities } from './model/drafting';
import { createEvidenceActivities, type EvidenceActivities } from './judge/module/evidence';
import { createFreezingActivities, type FreezingActivities } from './judge/module/freezing';
import { createMemoryActivities, type MemoryActivities } from './task/memory';
import { createPreparationActivities, type PreparationActivities } from './task/preparation';
import { createSteeringActivities, type SteeringActivities } from './task/steering';
import { createTrialActivities, type TrialActivities } from './judge/module/trials';
import { createVoteActivities, type VoteActivities } from './judge/module/votes';

export type { SparcDependencies };

/** The steps of the built-in skills. Each says in its return type where it runs: see `queues.ts`. */
export type SparcActivities = PreparationActivities &
  DraftingActivities &
  DocumentActivities &
  FreezingActivities &
  TrialActivities &
  VoteActivities &
  EvidenceActivities &
  SteeringActivities &
  MemoryActivities &
  AgentSetupActivities &
  ConversationActivities &
  ToolActivities &
  JudgingActivities &
  RepoEditActivities &
  CheckActivities &
  BaseActivities &
  GateActivities &
  DeliveryActivities &
  AnalysisActivities &
  OptimizationActivities &
  MergingActivities;

export function createSparcActivities(dependencies: SparcDependencies): SparcActivities {
  const transcripts = new Transcripts();
  return {
    ...createAgentSetupActivities(dependencies, transcripts),
    ...createConversationActivities(dependencies, transcripts),
    ...createToolActivities(dependencies, transcripts),
    ...createPreparationActivities(dependencies),
    ...createDraftingActivities(dependencies),
    ...createDocumentActivities(dependencies),
    ...createFreezingActivities(dependencies),
    ...createTrialActivities(dependencies),
    ...createVoteActivities(dependencies),
    ...createEvidenceActivities(dependencies),
    ...createSteeringActivities(dependencies),
    ...createMemoryActivities(dependencies),
    ...createJudgingActivities(dependencies),
    ...createRepoEditActivities(dependencies),
    ...createBaseActivities(dependencies),
    ...createGateActivities(dependencies),
    ...createDeliveryActivities(dependencies),
    ...createAnalysisActivities(dependencies),
    ...createOptimizationActivities(dependencies),
    ...createMergingActivities(dependencies),
    ...createCheckActivities(dependencies),
  };
}
