import type { Message, Part } from '../domain/content';
import { PermanentError } from '../domain/errors';
import type { Skill } from '../domain/skill';
import type { CardSkill } from './card';
import { invalidField } from './errors';
import type { AgentSettings } from './settings';
import { BUILT_IN_AGENT_TYPES, type AgentType } from './sparc/agent-types';
import { CHECK } from './sparc/check-skill';
import type { TaskOptions } from './sparc/task-options';

/** A user's skill, which may answer some messages itself. */
export interface AgentSkill extends Skill {
  /** Gives the parts of a direct Message, or undefined to start a task. */
  reply?: (message: Message) => Part[] | undefined | Promise<Part[] | undefined>;
}

export type SkillChoice = { type: AgentType } | { skill: AgentSkill };

/** The skills that a message can be sent to: SPARC's agent types, `check`, and users' own workflows. */
export class SkillCatalog {
  private readonly choices = new Map<string, SkillChoice>();
  private readonly fallback: SkillChoice;

  constructor(settings: AgentSettings, skills: AgentSkill[]) {
    for (const type of [...BUILT_IN_AGENT_TYPES, ...settings.agentTypes]) {
      this.choices.set(type.id, { type });
    }
    for (const skill of skills) {
      if (this.choices.has(skill.id)) {
        throw new PermanentError(`Two skills have the id "${skill.id}". Give one another id.`);
      }
      this.choices.set(skill.id, { skill });
    }
    // A user's own skill or agent type of this name comes first.
    if (!this.choices.has(CHECK.id)) this.choices.set(CHECK.id, { skill: CHECK });
    const id = settings.defaultSkill ?? settings.defaultAgentType;
    const fallback = this.find(id);
    if (!fallback) {
      throw new PermanentError(`The default "${id}" is not known. Choose one of ${this.ids}.`);
    }
    this.fallback = fallback;
  }

  get cardSkills(): CardSkill[] {
    return [...this.choices.values()].map((choice) => {
      const { id, name, description, examples } = 'type' in choice ? choice.type : choice.skill;
      const tags = 'type' in choice ? ['sparc', ...choice.type.phases] : choice.skill.tags;
      return { id, name, description, tags: tags?.length ? tags : [id], examples };
    });
  }

  choose({ skill, agentType }: TaskOptions): SkillChoice {
    const id = skill ?? agentType;
    const choice = id === undefined ? this.fallback : this.find(id);
    if (!choice) throw invalidField(skill ? 'skill' : 'agentType', `must be one of ${this.ids}`);
    if (agentType !== undefined && choice !== this.find(agentType)) {
      throw invalidField('agentType', 'must be the same as skill, or be left out');
    }
    return choice;
  }

  private find(id: string): SkillChoice | undefined {
    return this.choices.get(id) ?? this.choices.get(id.trim().toLowerCase());
  }

  private get ids(): string {
    return [...this.choices.keys()].join(', ');
  }
}
