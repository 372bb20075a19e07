import type { ToolCall } from '../domain/ports/model';
import { findSecrets } from '../secrets';
import { ask, submit, giveUp } from './workflow-tools';
import { bash } from './bash';
import { edit } from './edit';
import { ToolFault } from './result';
import { install } from './install';
import { read } from './read';
import type { ParsedCall } from './tool';
import { write } from './write';

export const TOOLS = [bash, read, write, edit, install, submit, ask, giveUp];

/** What the model layer calls a tool call that the provider could not read. */
const MALFORMED = 'malformed_call';
const LONGEST_SUMMARY = 100;
/** Far more than is shown, so that no secret is cut before it is found. */
const SCANNED = 2000;

/** Throws a `ToolFault` that says what to mend. */
export function parseCall({ name, arguments: text }: ToolCall): ParsedCall {
  if (name === MALFORMED) {
    throw new ToolFault('That tool call was malformed. Make it again, with JSON arguments.');
  }
  const tool = TOOLS.find(({ definition }) => definition.name === name);
  if (!tool) {
    const names = TOOLS.map(({ definition }) => definition.name).join(', ');
    throw new ToolFault(`There is no tool "${oneLine(name)}". The tools are: ${names}.`);
  }
  let given: unknown;
  try {
    // Some providers write null for an argument that is left out.
    given = JSON.parse(text.trim() || '{}', (_key, value: unknown) => value ?? undefined) ?? {};
  } catch {
    throw new ToolFault(
      `The arguments of ${name} are not valid JSON. If they were cut off, send less at a time.`,
    );
  }
  return tool.parse(given);
}

/** Fit for a terminal and for workflow history: short, with no control character and no token. */
export function oneLine(text: string): string {
  const start = text.slice(0, SCANNED);
  const struck = findSecrets('command.sh', start).reduce(
    (rest, secret) => rest.replaceAll(secret, '[secret]'),
    start,
  );
  const line = [...struck.replace(/[\s\p{Cc}\p{Cf}\p{Cs}]+/gu, ' ').trim()];
  return line.slice(0, LONGEST_SUMMARY).join('') + (line.length > LONGEST_SUMMARY ? '…' : '');
}
