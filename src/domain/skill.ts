import type { JsonObject } from './json';

/** A Temporal workflow offered in the agent card. */
export interface Skill {
  id: string;
  name: string;
  description: string;
  tags?: string[];
  examples?: string[];
  /** The exported name of a workflow made with `defineSkill`. */
  workflowType: string;
  /** Gives the workflow its `options` from the request's metadata. Throw to refuse the request. */
  parseOptions?: (metadata: JsonObject) => JsonObject;
}
