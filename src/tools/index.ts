import { randomUUID } from 'node:crypto';
import type { Tools } from '../domain/ports/tools';
import { oneLine, parseCall, TOOLS } from './calls';
import { Checkouts, type ToolParts } from './checkout/checkouts';
import { ToolFault, type ToolReply } from './result';

export type { ToolParts };

export type OwnTools = Tools & {
  /** Removes every checkout. */
  close(): Promise<void>;
};

/** The agent's tools. Nothing starts before the first call. */
export function createTools(parts: ToolParts, workerId: string = randomUUID()): OwnTools {
  const checkouts = new Checkouts(parts);
  return {
    definitions: TOOLS.map(({ definition }) => definition),
    workerId,

    intentOf(call) {
      try {
        const { kind, subject } = parseCall(call);
        if (kind !== 'work') return { kind, summary: call.name, text: subject };
        return { kind, summary: oneLine(`${call.name} ${subject}`) };
      } catch (error) {
        if (!(error instanceof ToolFault)) throw error;
        return {
          kind: 'fault',
          summary: `${oneLine(call.name)} (not understood)`,
          text: error.message,
        };
      }
    },

    run: (call, workspace, options) =>
      checkouts.use(workspace, options, async (checkout, runnerCall) => {
        let result: ToolReply;
        try {
          const parsed = parseCall(call);
          if (parsed.kind !== 'work') throw new Error(`the workflow answers ${call.name} itself.`);
          result = await parsed.run(checkout, runnerCall);
        } catch (error) {
          if (!(error instanceof ToolFault)) throw error;
          result = { text: checkout.secrets.strike(error.message), failed: true };
        }
        const changeHash = await checkout.store(workspace);
        const notes = checkout.takeNotes().map((note) => `[${note}]`);
        // A database may refuse a NUL, and a provider half of a surrogate pair.
        const text = [result.text, ...notes].join('\n').replace(/[\0\p{Cs}]/gu, '\ufffd');
        const failed = !!result.failed || checkout.isSpoilt;
        return { text, failed, ...(changeHash && { changeHash }) };
      }),

    release: (taskId) => checkouts.release(taskId),
    close: () => checkouts.close(),
  };
}
