import { Client, type ClientConfig } from 'pg';
import type { Logger } from '../domain/ports/logger';
import type { Hints } from './database';

export const CHANNEL = 'sparc_task';

const RECONNECT_MS = 500;
const PROBE_MS = 15_000;

/** Holds a LISTEN connection, and replaces it whenever it drops. Returns the function that stops. */
export async function listenForHints(
  config: ClientConfig,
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
    client.on('notification', ({ payload }) => payload && hints.emit(payload));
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
