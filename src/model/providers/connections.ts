import type { Dispatcher, RequestInit as UndiciInit } from 'undici';
import { libraries } from '../libraries';

/** The connections to one model server. They honour `HTTPS_PROXY` and `NO_PROXY`. */
export class Connections {
  private dispatcher?: Dispatcher;

  async fetch(url: string, init: RequestInit): Promise<Response> {
    const undici = libraries.undici();
    // The caller times silence itself.
    this.dispatcher ??= new undici.EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
    return undici.fetch(url, {
      ...(init as UndiciInit),
      dispatcher: this.dispatcher,
      // A redirect would carry the prompt and `x-api-key` to another host.
      redirect: 'manual',
    });
  }

  async close(): Promise<void> {
    await this.dispatcher?.destroy();
  }
}
