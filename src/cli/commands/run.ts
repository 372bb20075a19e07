import { randomUUID } from 'node:crypto';
import { findServer } from '../../app/data-folder';
import { loadUnusedKey, ownVariables } from '../../config';
import { TooLargeError } from '../client/transport';
import type { SendResult, WireMessage } from '../client/wire';
import { textOf } from '../client/wire';
import { connect, type Connection } from '../connection';
import { EXIT, messageOf, UsageError } from '../failures';
import { isEmptyFolder } from '../files/empty-folder';
import { readAttachments, readText } from '../files/request-parts';
import type { Invocation } from '../invocation';
import { safeText } from '../output/safe-text';
import { isUrl, metadataOf, type TaskFlags } from '../task-flags';
import type { LocalRepository } from './local-repository';
import { followToOutcome, prepareDestination } from './task-outcome';
import type { Destination, OutcomeFlags } from './task-outcome';

export interface MessageFlags extends OutcomeFlags {
  file?: string;
  attach?: string[];
}

export interface RunFlags extends MessageFlags, TaskFlags {
  context?: string;
  reference?: string[];
  issue?: string;
  pr?: boolean;
  branch?: string;
}

interface NewTask {
  message: WireMessage;
  repository?: LocalRepository;
  flags: RunFlags;
}

export async function userMessage(
  words: string[],
  flags: MessageFlags,
  root?: string,
): Promise<WireMessage> {
  const text = await readText(words, flags.file);
  const parts = [{ text }, ...(await readAttachments(flags.attach ?? [], root))];
  return { messageId: randomUUID(), role: 'ROLE_USER', parts };
}

/** What is wrong with the repository itself is said when it is packed. */
async function rootForAttachments({ repo, attach }: RunFlags): Promise<string | undefined> {
  if (repo === undefined || isUrl(repo) || !attach?.length) return undefined;
  const { rootAround } = await import('../../workspace/working-tree.js');
  return rootAround(repo, ownVariables()).catch(() => undefined);
}

async function localRepositoryOf(
  invocation: Invocation,
  { repo, ref, new: isNew }: RunFlags,
): Promise<LocalRepository | undefined> {
  const hasUrl = repo !== undefined && isUrl(repo);
  if (ref !== undefined && !hasUrl) {
    throw new UsageError('--ref needs a URL as --repo. A folder is sent as it stands.');
  }
  if (repo === undefined || hasUrl || isNew) return undefined;
  const { readLocalRepository } = (await import('./local-repository.js')).default;
  return readLocalRepository(invocation, repo);
}

function startsFromNothing(
  { config }: Invocation,
  { repo, new: isNew }: RunFlags,
): true | undefined {
  if (repo === undefined) return isNew || undefined;
  if (isEmptyFolder(repo, config.dataDir)) return true;
  if (!isNew) return undefined;
  throw new UsageError(`--new starts from no files, and "${repo}" is not an empty folder.`);
}

/** A key alone never selects a paid model. Said before the local one is downloaded. */
async function suggestHostedModel(
  { config, terminal }: Invocation,
  flags: RunFlags,
): Promise<void> {
  const isOwnServer = (flags.url ?? config.url) === undefined;
  const unused = isOwnServer && (flags.issue ?? flags.repo ?? flags.new) && loadUnusedKey();
  if (!unused || (await findServer(config.dataDir))?.settings?.SPARC_MODEL) return;
  terminal.notice(
    `${unused.variable} is set, but no model is chosen. To use it in place of the small local one, set SPARC_MODEL=${unused.model}`,
  );
}

export async function run(
  invocation: Invocation,
  words: string[],
  typed: RunFlags,
): Promise<number> {
  const flags = { ...typed, new: startsFromNothing(invocation, typed) };
  const message = {
    ...(await userMessage(words, flags, await rootForAttachments(flags))),
    contextId: flags.context,
    referenceTaskIds: flags.reference,
  };
  const repository = await localRepositoryOf(invocation, flags);
  const connection = connect(invocation, flags, 'model');
  const destination = await prepareDestination(invocation, flags);
  return startTask(invocation, connection, { message, repository, flags }, destination);
}

/** Sends the message, and follows its task or prints the direct answer. */
export async function startTask(
  invocation: Invocation,
  connection: Connection,
  { message, repository, flags }: NewTask,
  destination: Destination,
): Promise<number> {
  const { terminal, activity } = invocation;
  if (flags.new && flags.repo) terminal.progress('The folder is empty, so this is a new project.');
  await suggestHostedModel(invocation, flags);
  activity.begin('Working');
  await connection.endpoint.locate();
  const mayHaveRepository =
    (repository ?? flags.repo ?? flags.context ?? flags.reference) !== undefined;
  const mayAsk = process.stdin.isTTY && terminal.isWatched;
  const send = async (): Promise<SendResult> => {
    const { part, pieces } = (await repository?.send(connection.client)) ?? {};
    if (part) message.parts?.push(part);
    const directory = flags.directory ?? repository?.directory;
    const existingTests = flags.existingTests ?? (mayAsk && mayHaveRepository ? 'ask' : undefined);
    const onDisagreement = flags.onDisagreement ?? (mayAsk ? 'ask' : undefined);
    if (!flags.quick) {
      invocation.partingWords = () =>
        `If the request arrived, its task is listed by: ${connection.commandLine('tasks')}`;
    }
    const metadata = metadataOf({ ...flags, directory, existingTests, onDisagreement }, pieces);
    return connection.client.send(message, metadata, flags.quick);
  };
  const sent = await send().catch((error) => {
    invocation.partingWords = undefined;
    throw repository && error instanceof TooLargeError
      ? repository.explainSize(messageOf(error))
      : error;
  });
  if (sent.task) {
    return followToOutcome(invocation, connection, { id: sent.task.id, after: '0' }, destination);
  }

  activity.end();
  if (flags.json) terminal.json(sent.message);
  else terminal.content(Buffer.from(textOf(sent.message)));
  const memoryKey = sent.message?.metadata?.memoryKey;
  if (typeof memoryKey === 'string') terminal.progress(`Kept in memory as ${safeText(memoryKey)}`);
  return EXIT.ok;
}
