export { LONG_ACTIVITY, STORE_STEP, untilFaults } from './activity-options';
export type { ChildTask } from './children';
export { defineSkill, type SkillWorkflow, type TaskOutcome } from './define-skill';
export { causeOf, TaskRejected } from './failure';
export type { ArtifactContent, NewArtifact, SkillBody, TaskContext } from './task-context';
export type { NewChild, TaskSummary } from '../../src/domain/child-task';
export type { Json, JsonObject } from '../../src/domain/json';
export type { Skill } from '../../src/domain/skill';
export type { TaskLabels, TaskMetrics, TaskState } from '../../src/domain/task';
export type {
  LiveStatus,
  MessageSignal,
  ReceivedFile,
  ReceivedMessage,
  TaskInput,
} from '../../src/domain/workflow-contract';
