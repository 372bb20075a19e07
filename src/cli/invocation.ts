import type { ClientConfig } from '../config';
import type { Activity } from './output/activity';
import type { Terminal } from './output/terminal';

/** What every command works with. */
export interface Invocation {
  config: ClientConfig;
  terminal: Terminal;
  activity: Activity;
  /** Runs before the process exits, also after Ctrl-C. */
  onExit(cleanUp: () => Promise<void>): void;
  /** What to tell the user if the command is cut short now. */
  partingWords?: () => string;
  /** A signal is this command's normal end. */
  runsUntilStopped?: boolean;
}
