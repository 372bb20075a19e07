import { randomUUID } from 'node:crypto';
import type { WireMessage } from '../client/wire';
import { textOf } from '../client/wire';
import { connect } from '../connection';
import { EXIT } from '../failures';
import { prepareFolder } from '../files/delivery';
import { readAttachments, readText } from '../files/request-parts';
import type { Invocation } from '../invocation';
import { safeText } from '../output/safe-text';
import { metadataOf, type TaskFlags } from '../task-flags';
import { followToOutcome, type OutcomeFlags } from './task-outcome';

export interface MessageFlags extends OutcomeFlags {
  file?: string;
  attach?: string[];
}

export interface RunFlags extends MessageFlags, TaskFlags {
  context?: string;
  reference?: string[];
}

export async function userMessage(words: string[], flags: MessageFlags): Promise<WireMessage> {
  const text = await readText(words, flags.file);
  const parts = [{ text }, ...(await readAttachments(flags.attach ?? []))];
  return { messageId: randomUUID(), role: 'ROLE_USER', parts };
}

export async function run(
  invocation: Invocation,
  words: string[],
  flags: RunFlags,
): Promise<number> {
  const { terminal, activity } = invocation;
  const message = {
    ...(await userMessage(words, flags)),
    contextId: flags.context,
    referenceTaskIds: flags.reference,
  };
  const connection = connect(invocation, flags, 'model');
  if (flags.out !== undefined) prepareFolder(flags.out);

  activity.begin('Working');
  await connection.endpoint.locate();
  if (!flags.quick) {
    invocation.partingWords = () =>
      `If the request arrived, its task is listed by: ${connection.commandLine('tasks')}`;
  }
  const sent = await connection.client
    .send(message, metadataOf(flags), flags.quick)
    .catch((error) => {
      invocation.partingWords = undefined;
      throw error;
    });
  if (sent.task)
    return followToOutcome(invocation, connection, { id: sent.task.id, after: '0' }, flags);

  activity.end();
  if (flags.json) terminal.json(sent.message);
  else terminal.result(safeText(textOf(sent.message)).trimEnd());
  const memoryKey = sent.message?.metadata?.memoryKey;
  if (typeof memoryKey === 'string') terminal.progress(`Kept in memory as ${safeText(memoryKey)}`);
  return EXIT.ok;
}
