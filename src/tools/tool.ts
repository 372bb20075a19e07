import { z } from 'zod';
import type { JsonObject } from '../domain/json';
import type { ToolDefinition } from '../domain/ports/model';
import type { RunnerCall } from '../domain/ports/project-runner';
import type { Checkout } from './checkout/checkout';
import { ToolFault, type ToolReply } from './result';

/** A call whose arguments fit. `subject` is what it acts on, or the text that it hands in. */
export type ParsedCall = { subject: string } & (
  | { kind: 'work'; run(checkout: Checkout, call: RunnerCall): Promise<ToolReply> }
  | { kind: 'submit' | 'ask' | 'give_up' }
);

export interface Tool {
  definition: ToolDefinition;
  /** Throws a `ToolFault` that says what to mend. */
  parse(given: unknown): ParsedCall;
}

/** Every request carries each description and schema, so keep them short. */
export function defineTool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  callOf: (args: z.output<z.ZodObject<Shape>>) => ParsedCall,
): Tool {
  const schema = z.object(shape);
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: 'input' });
  const names = Object.keys(shape).join(', ') || 'none';
  return {
    definition: { name, description, parameters: parameters as JsonObject },
    parse(given) {
      const parsed = schema.safeParse(given);
      if (parsed.success) return callOf(parsed.data);
      const problems = parsed.error.issues.map(({ path, message }) =>
        [...path, message].join(': '),
      );
      throw new ToolFault(
        `Bad arguments for ${name} (it takes: ${names}). ${problems.join('. ')}.`,
      );
    },
  };
}
