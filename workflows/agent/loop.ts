import type { CallRef } from '../../activities/model/conversation';
import { REMARKS, type Goal } from '../../src/domain/agent/prompts';
import { Abandoned, type Conversation, type CallOutcome } from './conversation';

/** Says why a submission does not end the step, or nothing if it does. */
export type Gate = (submission: CallRef) => Promise<Refusal | undefined>;

export interface Refusal {
  reason: string;
  /** The runner's own words. */
  detailsHash?: string;
}

/** One step of the agent. Every step is this loop, with another goal and another gate. */
export async function pursue(talk: Conversation, goal: Goal, gate: Gate): Promise<void> {
  for (let isDone = false; !isDone;) {
    await talk.betweenTurns(goal);
    const turn = await talk.askModel(goal);
    for (const [index, call] of turn.calls.entries()) {
      if (isDone) talk.answer(call, { text: REMARKS.afterSubmit, failed: true });
      else if (call.kind === 'work') await talk.runTool(turn, index, call);
      else if (call.kind === 'fault') talk.answer(call, { text: call.text, failed: true });
      else if (call.kind === 'ask') talk.answer(call, await talk.askCaller(call.text));
      else if (call.kind === 'give_up') throw new Abandoned(`the model gave up: ${call.text}`);
      else {
        const isPartial = turn.cutOff && call.id === undefined;
        const refusal = isPartial ? { reason: REMARKS.cutOff } : await gate(call);
        talk.answer(call, resultOf(refusal));
        isDone = !refusal;
      }
    }
  }
  talk.endStep();
}

function resultOf(refusal?: Refusal): CallOutcome {
  if (!refusal) return { text: REMARKS.accepted, failed: false };
  const text = `${REMARKS.refused} ${refusal.reason.replace(/\.$/, '')}.`;
  return { text, moreHash: refusal.detailsHash, failed: true };
}
