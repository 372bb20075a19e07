import type { WireTask } from '../client/wire';
import { stateOf } from '../client/wire';
import type { Connection, ServerFlags } from '../connection';
import { exitCodeOf, fileProblemOf } from '../failures';
import { deliver, type Delivery } from '../files/delivery';
import type { Invocation } from '../invocation';
import { safeLine } from '../output/safe-text';
import { TaskProgress } from '../output/task-progress';
import { mainArtifactText, summarize } from '../output/task-summary';

export interface OutcomeFlags extends ServerFlags {
  out?: string;
  apply?: boolean;
}

/** Shows a task's events after `after` until it ends or asks for input, then its outcome. */
export async function followToOutcome(
  invocation: Invocation,
  connection: Connection,
  { id, after }: { id: string; after?: string },
  flags: OutcomeFlags,
  afterwards?: (task: WireTask, connection: Connection) => Promise<void>,
): Promise<number> {
  const { terminal, activity } = invocation;
  const { client, endpoint, commandLine } = connection;
  const watch = commandLine('watch', id, ...(flags.out ? ['--out', flags.out] : []));
  invocation.partingWords = () =>
    [
      endpoint.isEmbedded
        ? `Task ${id} is saved, and goes on whenever the server is running.`
        : `Task ${id} stays with the server.`,
      `  To pick it up:  ${watch}`,
      `  To cancel it:   ${commandLine('cancel', id)}`,
      ...(flags.apply ? ['  Nothing was applied. Pick it up with --out, and use git apply.'] : []),
    ].join('\n');

  terminal.progress(`Task ${safeLine(id)}`);
  activity.begin('Waiting for a worker');
  const progress = new TaskProgress(terminal, activity);
  await client.follow(id, after, (event) => progress.show(event));
  const task = await client.get(id);
  invocation.partingWords = undefined;
  activity.end();
  terminal.progress('');
  presentTask(invocation, connection, task, flags);
  await afterwards?.(task, connection);
  return exitCodeOf(stateOf(task.status));
}

export function presentTask(
  { terminal, activity }: Invocation,
  { commandLine }: Connection,
  task: WireTask,
  flags: OutcomeFlags,
): void {
  activity.end();
  let delivery: Delivery | undefined;
  try {
    if (flags.out !== undefined) delivery = deliver(task, flags.out);
  } catch (error) {
    throw new Error(
      `Cannot write to "${flags.out}": ${fileProblemOf(error)}. Nothing is lost: ` +
        `${commandLine('show', task.id, '--out', 'DIR')} writes the files elsewhere.`,
    );
  }
  for (const { from, to } of delivery?.movedAside ?? []) {
    terminal.notice(`The ${from} that was in ${flags.out} is kept as ${to}.`);
  }
  if (flags.json) return terminal.json(task);
  const text = delivery || flags.apply ? undefined : mainArtifactText(task);
  if (text) terminal.result(`${text}\n`);
  const { resultColors: colors, resultColumns: columns } = terminal;
  terminal.result(
    summarize(task, { colors, columns, delivery, commandLine, applies: flags.apply }),
  );
}
