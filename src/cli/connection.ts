import { AgentClient } from './client/agent-client';
import { remoteEndpoint, type ServerEndpoint } from './client/endpoint';
import { UsageError } from './failures';
import type { Invocation } from './invocation';
import { shellWord } from '../domain/shell-word';
import { safeLine } from './output/safe-text';
import { LocalEndpoint, type Need } from './stack/local-endpoint';

const PATIENCE_MS = 300_000;

export interface ServerFlags {
  url?: string;
  key?: string;
  json?: boolean;
}

export interface Connection {
  client: AgentClient;
  endpoint: ServerEndpoint;
  /** The command line that runs another subcommand against this server. It never holds the key. */
  commandLine: (...words: string[]) => string;
}

/** `need` matters only for the data folder's own server. */
export function connect(invocation: Invocation, flags: ServerFlags, need: Need): Connection {
  const { config, terminal, activity } = invocation;
  const url = flags.url ?? config.url;
  const apiKey = flags.key ?? config.apiKey;
  if (apiKey && /[^\x20-\x7e]/.test(apiKey)) {
    throw new UsageError('The key holds a character that no key has. Copy it again.');
  }
  const onNotice = (text: string): void => terminal.notice(text);
  const endpoint = url
    ? remoteEndpoint(url)
    : new LocalEndpoint({
        dataDir: config.dataDir,
        need,
        onNotice,
        onProgress: (progress) => activity.report(progress),
        onStarting: () => activity.begin('Starting the embedded server'),
        onReady: ({ model, temporalUiUrl }) => {
          if (model) terminal.progress(terminal.colors.dim(`Model: ${safeLine(model)}`));
          if (temporalUiUrl)
            terminal.progress(terminal.colors.dim(`Temporal UI: ${temporalUiUrl}`));
          activity.begin('Working');
        },
      });
  invocation.onExit(() => endpoint.release());
  return {
    endpoint,
    client: new AgentClient(endpoint, { apiKey, patienceMs: PATIENCE_MS, onNotice }),
    commandLine: (...words) =>
      [
        config.command,
        ...[...words, ...(flags.url ? ['--url', flags.url] : [])].map(shellWord),
      ].join(' '),
  };
}
