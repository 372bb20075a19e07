import { createRepoActivities, type RepoActivities } from './repo';
import type { SparcDependencies } from './sparc/dependencies';
import { createDocumentActivities, type DocumentActivities } from './sparc/documents';
import { createDraftingActivities, type DraftingActivities } from './sparc/drafting';
import { createEvidenceActivities, type EvidenceActivities } from './sparc/evidence';
import { createFreezingActivities, type FreezingActivities } from './sparc/freezing';
import { createMemoryActivities, type MemoryActivities } from './sparc/memory';
import { createPreparationActivities, type PreparationActivities } from './sparc/preparation';
import { createSteeringActivities, type SteeringActivities } from './sparc/steering';
import { createTrialActivities, type TrialActivities } from './sparc/trials';
import { createWitnessActivities, type WitnessActivities } from './sparc/witnesses';

export type { SparcDependencies };

export type SparcActivities = PreparationActivities &
  DraftingActivities &
  DocumentActivities &
  FreezingActivities &
  TrialActivities &
  WitnessActivities &
  EvidenceActivities &
  SteeringActivities &
  MemoryActivities &
  RepoActivities;

export function createSparcActivities(dependencies: SparcDependencies): SparcActivities {
  return {
    ...createPreparationActivities(dependencies),
    ...createDraftingActivities(dependencies),
    ...createDocumentActivities(dependencies),
    ...createFreezingActivities(dependencies),
    ...createTrialActivities(dependencies),
    ...createWitnessActivities(dependencies),
    ...createEvidenceActivities(dependencies),
    ...createSteeringActivities(dependencies),
    ...createMemoryActivities(dependencies),
    ...createRepoActivities(dependencies),
  };
}
