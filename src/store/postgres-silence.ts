import { Client, DatabaseError, type ClientConfig } from 'pg';

/** Settles as the query does, or rejects once the server is found to be silent. */
export type Watched = <T>(query: Promise<T>) => Promise<T>;

const SUSPECT_AFTER_MS = 1000;

/**
 * A frozen server or a cut network closes no socket, and its queries look merely slow. So a slow
 * query asks whether a new connection gets any answer, and need not wait for its own timeout.
 */
export function watchForSilence(config: ClientConfig): Watched {
  let probing: Promise<void> | undefined;

  async function probe(): Promise<void> {
    const client = new Client(config).on('error', () => undefined);
    try {
      await client.connect();
    } catch (error) {
      // A refusal, such as for too many connections, is a sign of life.
      if (!(error instanceof DatabaseError)) throw error;
    } finally {
      probing = undefined;
      client.end().catch(() => undefined);
    }
  }

  return (query) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        (probing ??= probe()).catch(reject);
      }, SUSPECT_AFTER_MS);
      void query.then(resolve, reject).finally(() => clearTimeout(timer));
    });
}
