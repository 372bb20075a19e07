import { realpathSync, statSync } from 'node:fs';
import { loadRepoConfig, ownVariables } from '../../config';
import { rootAround } from '../../workspace/working-tree';
import type { WireTask } from '../client/wire';
import { stateOf } from '../client/wire';
import type { Connection, ServerFlags } from '../connection';
import { exitCodeOf, fileProblemOf, messageOf, UsageError } from '../failures';
import { deliver, patchOf, prepareFolder, type SavedFiles } from '../files/delivery';
import { isEmptyFolder } from '../files/empty-folder';
import type { Invocation } from '../invocation';
import { safeLine } from '../output/safe-text';
import { TaskProgress } from '../output/task-progress';
import { evidenceOf, mainArtifactOf, summarize } from '../output/task-summary';
import { taskAddress } from '../stack/page-tickets';
import { answerQuestion } from './answer-question';

export interface OutcomeFlags extends ServerFlags {
  out?: string;
  apply?: boolean;
  /** A URL, or the path of a folder or an archive. */
  repo?: string;
}

/** Where a task's outcome goes. */
export interface Destination extends OutcomeFlags {
  /** The root of the working tree, if `repo` is a folder. */
  root?: string;
  /** Hands the outcome on, and prints the result in place of the task's own. */
  publish?: (task: WireTask) => Promise<void>;
}

/** Checks `--out` and `--apply` before any work depends on them. */
export async function prepareDestination(
  { config }: Invocation,
  flags: OutcomeFlags,
): Promise<Destination> {
  const { repo, apply, out } = flags;
  let root: string | undefined;
  if (repo !== undefined && isEmptyFolder(repo, config.dataDir)) root = realpathSync.native(repo);
  else if (repo !== undefined && statSync(repo, { throwIfNoEntry: false })?.isDirectory()) {
    root = await rootAround(repo, ownVariables()).catch((error) => {
      throw new UsageError(messageOf(error));
    });
  }
  if (apply && root === undefined) throw new UsageError('--apply needs a folder as --repo.');
  if (out !== undefined) prepareFolder(out);
  return { ...flags, root };
}

/** Shows a task's events after `after` until it ends or is left waiting, then its outcome. */
export async function followToOutcome(
  invocation: Invocation,
  connection: Connection,
  { id, after }: { id: string; after?: string },
  destination: Destination,
): Promise<number> {
  const { terminal, activity } = invocation;
  const { client, endpoint, commandLine } = connection;
  const { out, apply, root } = destination;
  const kept = [
    ...(out ? ['--out', out] : []),
    ...(apply && root ? ['--repo', root, '--apply'] : []),
  ];
  invocation.partingWords = () =>
    [
      endpoint.isEmbedded
        ? `Task ${id} is saved, and goes on whenever the server is running.`
        : `Task ${id} stays with the server.`,
      `  To pick it up:  ${commandLine('watch', id, ...kept)}`,
      `  To cancel it:   ${commandLine('cancel', id)}`,
      ...(apply ? ['  Nothing was applied.'] : []),
      ...(destination.publish ? ['  For its pull request, run this command again.'] : []),
    ].join('\n');

  terminal.progress(`Task ${safeLine(id)}`);
  const page = taskAddress(await endpoint.locate(), id, endpoint.key);
  terminal.progress(terminal.colors.dim(`Page: ${safeLine(page)}`));
  activity.begin('Waiting for a worker');
  const progress = new TaskProgress(terminal, activity);
  let task: WireTask;
  let from: { after?: string } | undefined = { after };
  do {
    await client.follow(id, from.after, (event) => progress.show(event));
    task = await client.get(id);
  } while ((from = await answerQuestion(invocation, connection, task)));
  invocation.partingWords = undefined;
  activity.end();
  terminal.progress('');
  await presentTask(invocation, connection, task, destination);
  return exitCodeOf(stateOf(task.status));
}

async function writeOut(
  { terminal }: Invocation,
  task: WireTask,
  out: string,
): Promise<SavedFiles> {
  const delivery = deliver(task, out);
  const patch = patchOf(task);
  if (evidenceOf(task)?.repository?.files !== 0 || patch.length === 0) return delivery;
  const { deliverProject } = await import('../files/new-project.js');
  for (const link of await deliverProject(delivery, patch, loadRepoConfig().repo)) {
    terminal.notice(
      `${safeLine(link)} is a link that leads out of the project, and is not written.`,
    );
  }
  return delivery;
}

export async function presentTask(
  invocation: Invocation,
  connection: Connection,
  task: WireTask,
  { out, json, apply, root, publish }: Destination,
): Promise<void> {
  const { terminal, activity } = invocation;
  const { commandLine } = connection;
  activity.end();
  let delivery: SavedFiles | undefined;
  try {
    if (out !== undefined) delivery = await writeOut(invocation, task, out);
  } catch (error) {
    throw new Error(
      `Cannot write to "${out}": ${fileProblemOf(error)}. Nothing is lost: ` +
        `${commandLine('show', task.id, '--out', 'DIR')} writes the files elsewhere.`,
    );
  }
  for (const { from, to } of delivery?.movedAside ?? []) {
    terminal.notice(`The ${from} that was in ${out} is kept as ${to}.`);
  }

  const about = { delivery, commandLine, root, applies: apply };
  if (publish) {
    const columns = terminal.isWatched ? terminal.columns : undefined;
    terminal.progress(
      summarize(task, { ...about, applies: true, colors: terminal.colors, columns }),
    );
    return publish(task);
  }
  if (json) terminal.json(task);
  else if (delivery || apply) {
    const { resultColors: colors, resultColumns: columns } = terminal;
    terminal.result(summarize(task, { ...about, colors, columns }));
  } else {
    // Standard output is the artifact's alone, so that `> fix.patch` is a patch, or empty.
    const artifact = mainArtifactOf(task);
    if (artifact) terminal.content(artifact);
    const columns = terminal.isWatched ? terminal.columns : undefined;
    const summary = summarize(task, { ...about, colors: terminal.colors, columns });
    terminal.progress(artifact ? `\n${summary}` : summary);
  }

  if (!apply || root === undefined) return;
  const { applyPatch } = await import('./apply-patch.js');
  await applyPatch(invocation, connection, task, root);
}
