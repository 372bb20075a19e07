import { Client, escapeLiteral, type ClientConfig } from 'pg';
import type { Logger } from '../domain/ports/logger';
import type { Hints } from './database';

const CHANNEL = 'sparc_task';

const RECONNECT_MS = 500;
const PROBE_MS = 15_000;

/** The statement by which `sender` tells the others that a task has news. */
export function notifying(sender: string, taskId: string): string {
  return `notify ${CHANNEL}, ${escapeLiteral(`${sender} ${taskId}`)}`;
}

/**
 * Holds a LISTEN connection, and replaces it whenever it drops. Returns the function that stops.
 * It passes over what `self` sent, whose streams have those events without reading them back.
 */
export async function listenForHints(
  config: ClientConfig,
  self: string,
  hints: Hints,
  logger: Logger,
): Promise<() => Promise<void>> {
  let current: Client | undefined;
  let timer: NodeJS.Timeout | undefined;
  let lost = false;

  function drop(client: Client): void {
    if (client !== current) return;
    current = undefined;
    if (!lost) logger.warn('Lost the notifications of PostgreSQL. Polling until they are back.');
    lost = true;
    client.end().catch(() => undefined);
    clearTimeout(timer);
    timer = setTimeout(() => void connect(), RECONNECT_MS).unref();
  }

  // Repeating LISTEN changes nothing, and exposes a connection that died without a word.
  async function listen(client: Client): Promise<void> {
    await client.query(`listen ${CHANNEL}`);
    if (client !== current) return;
    if (lost) logger.info('The notifications of PostgreSQL are back.');
    lost = false;
    timer = setTimeout(() => void listen(client).catch(() => drop(client)), PROBE_MS).unref();
  }

  async function connect(): Promise<void> {
    const client = new Client(config);
    current = client;
    client.on('error', () => drop(client));
    client.on('end', () => drop(client));
    client.on('notification', ({ payload = '' }) => {
      if (!payload.startsWith(self)) hints.emit(payload.slice(payload.indexOf(' ') + 1));
    });
    try {
      await client.connect();
      await listen(client);
    } catch {
      drop(client);
    }
  }

  await connect();
  return async () => {
    const client = current;
    current = undefined;
    clearTimeout(timer);
    await client?.end();
  };
}
