import { loadConfig } from '../../config';
import { messageOf } from '../failures';
import type { Invocation } from '../invocation';
import { safeLine } from '../output/safe-text';
import { pageAddress } from '../stack/page-tickets';

/** Serves until a signal ends the process. */
export async function serve(invocation: Invocation): Promise<never> {
  const { terminal, activity } = invocation;
  const config = loadConfig();
  invocation.runsUntilStopped = true;
  activity.begin('Starting');
  const { createLogger } = (await import('../../app/logging.js')).default;
  const { startServer } = (await import('../../nest/server.js')).default;
  const stopping = new AbortController();
  const starting = startServer(config, {
    signal: stopping.signal,
    waitForDatabase: true,
    onProgress: (progress) => activity.report(progress),
    // Log lines must not be drawn over by the live lines below them.
    logger: terminal.isLive
      ? createLogger(config, { write: (line) => terminal.progress(safeLine(line)) })
      : undefined,
  });
  invocation.onExit(async () => {
    stopping.abort();
    await (await starting.catch(() => undefined))?.close();
  });
  const server = await starting;

  const say = (label: string, value: string): void =>
    terminal.result(`${`${label}:`.padEnd(13)}${terminal.resultColors.bold(safeLine(value))}`);
  const url = config.http.publicUrl ?? server.url;
  say(config.role === 'worker' ? 'Health' : 'Agent', url);
  if (config.role !== 'worker') say('Page', pageAddress(url));
  if (server.temporalUiUrl) say('Temporal UI', server.temporalUiUrl);
  activity.begin('Getting the model ready');
  const unchosen = 'the default local one, loaded when a task first needs it';
  await (config.model.name === undefined ? Promise.resolve(unchosen) : server.modelReady).then(
    (model) => say('Model', model),
    (error: unknown) => terminal.error(`The model is not ready. ${messageOf(error)}`),
  );
  activity.end();
  return new Promise(() => undefined);
}
