import { spawn } from 'node:child_process';
import { closeSync, openSync, renameSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findServer } from '../../app/data-folder';
import { loadChoices, stackVariables } from '../../config';
import { differences, type Agreement, type ChosenSettings } from '../../config/differences';
import { makeDataFolder } from '../../config/own-data-folder';
import type { ProgressListener } from '../../domain/ports/health';
import type { ServerEndpoint } from '../client/endpoint';
import { fileProblemOf } from '../failures';
import { StackLink } from './stack-link';
import type { StackAddress, StackMode } from './stack-protocol';
import { announcedStacks, logFileOf, withdraw } from './stack-protocol';

/** Time for a restarted `sparc serve` to come back before the embedded stack takes its folder. */
const SERVER_RESTART_MS = 20_000;
const BUSY_PAUSE_MS = 250;
const BUSY_PATIENCE_MS = 600_000;
const MOST_CRASHES = 8;
const LARGEST_LOG_BYTES = 5 * 1024 * 1024;

/**
 * What a command wants of the server. `tasks` may start some. So does `model`, which holds back the
 * first call until the model has loaded, so that its faults come before a task.
 */
export type Need = 'records' | 'cancel' | 'worker' | 'tasks' | 'model';

const AGREEMENT: Record<Need, Agreement> = {
  records: 'store',
  cancel: 'store',
  worker: 'chosen',
  tasks: 'all',
  model: 'all',
};

export interface LocalOptions {
  dataDir: string;
  need: Need;
  onNotice: (text: string) => void;
  onProgress: ProgressListener;
  onStarting: () => void;
  onReady: (stack: { model?: string; temporalUiUrl?: string }) => void;
}

/** The server of a data folder: the embedded stack, started if need be, or a `sparc serve`. */
export class LocalEndpoint implements ServerEndpoint {
  readonly canRestart = true;
  isEmbedded = false;
  key?: string;
  private readonly need: Need;
  private readonly mode: StackMode;
  private link?: StackLink;
  private url?: string;
  private crashes = 0;
  private isReleased = false;

  constructor(private readonly options: LocalOptions) {
    this.need = options.need;
    this.mode = this.need === 'records' ? 'read' : 'work';
  }

  async locate(lostForMs?: number): Promise<string> {
    if (this.url && (this.link ? !this.link.isClosed : lostForMs === undefined)) return this.url;
    const { dataDir } = this.options;
    // First of all, since it refuses a data folder that is not the user's.
    const choices = loadChoices('stack');
    const mayReturn = !this.isEmbedded && (lostForMs ?? Infinity) < SERVER_RESTART_MS;
    const deadline = Date.now() + BUSY_PATIENCE_MS;
    for (let round = 0; !this.isReleased && Date.now() < deadline; round++) {
      if (this.crashes >= MOST_CRASHES) throw new Error(this.crashMessage());
      const url =
        (await this.joinRunningStack(choices)) ??
        (await this.findServe()) ??
        (mayReturn ? this.url : undefined) ??
        (await this.startStack(choices));
      if (url) return (this.url = url);
      if (round === 3) this.options.onProgress({ label: `Waiting for the owner of ${dataDir}.` });
      await sleep(BUSY_PAUSE_MS * Math.min(round + 1, 8));
    }
    throw new Error(
      `Another process holds ${dataDir} and does not serve it. Stop it, or give --url.`,
    );
  }

  async release(): Promise<void> {
    this.isReleased = true;
    await this.link?.leave();
  }

  private async findServe(): Promise<string | undefined> {
    const server = await findServer(this.options.dataDir);
    // A stack that came up meanwhile has to be held, not just used.
    if (!server || announcedStacks(this.options.dataDir).length > 0) return undefined;
    // Whoever started that server chose its settings, so only what this command sets must agree.
    const agreement = AGREEMENT[this.need] === 'store' ? 'store' : 'chosen';
    refuseDifferences(
      differences(loadChoices('serve'), server.settings ?? {}, agreement),
      `Process ${server.pid} serves ${this.options.dataDir}`,
      `Give --url ${server.url} to use it as it is`,
    );
    this.link = undefined;
    this.key = undefined;
    this.isEmbedded = false;
    return server.url;
  }

  private async joinRunningStack(choices: ChosenSettings): Promise<string | undefined> {
    for (const address of announcedStacks(this.options.dataDir)) {
      const url = await this.join(address, choices);
      if (url) return url;
    }
    return undefined;
  }

  private async startStack(choices: ChosenSettings): Promise<string | undefined> {
    const { mode } = this;
    const { dataDir, onStarting } = this.options;
    if (this.isReleased) return undefined;
    onStarting();
    const log = openLog(dataDir);
    // Detached, so that Ctrl-C in this terminal does not reach a stack that other commands use.
    const child = spawn(process.execPath, [...stackArguments(), mode], {
      env: stackVariables(),
      detached: true,
      windowsHide: true,
      stdio: ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    const answer = await new Promise<StackAddress | { problem: string }>((resolve, reject) => {
      child.once('message', resolve).once('error', reject);
      child.once('disconnect', () => resolve({ problem: this.crashMessage() }));
    });
    if ('problem' in answer) throw new Error(answer.problem);
    child.unref();
    child.once('exit', (code) => code !== 0 && this.crashes++);
    const letGo = (): void => void (child.connected && child.disconnect());
    return this.join(answer, choices, letGo).finally(letGo);
  }

  private async join(
    address: StackAddress,
    choices: ChosenSettings,
    onHeld?: () => void,
  ): Promise<string | undefined> {
    const { dataDir, onProgress, onNotice, onReady } = this.options;
    if (this.isReleased) return undefined;
    const link = (this.link = new StackLink(address, this.mode, onProgress, this.need === 'model'));
    const hello = await link.first('hello');
    if (hello?.pid !== address.pid || hello.key !== address.key) {
      withdraw(dataDir, address);
      return undefined;
    }
    if (!address.key) {
      throw new Error(
        `An earlier version of sparc is using ${dataDir} (process ${address.pid}). Let its commands end, or interrupt them: their tasks go on under this one.`,
      );
    }
    onHeld?.();
    const start = await link.first('listening', 'failed', 'busy');
    if (start?.type === 'failed') throw new Error(start.message);
    if (start?.type === 'busy') await link.leave();
    if (start?.type !== 'listening') return undefined;
    refuseDifferences(
      differences(choices, start.settings ?? {}, AGREEMENT[this.need]),
      `Another sparc command is using ${dataDir}`,
      'Wait for it to end and close its page',
    );
    this.isEmbedded = true;
    this.key = start.hasCallers ? undefined : address.key;
    if (start.whyOpen && this.need === 'model' && !this.url) {
      onNotice(`Other users of this machine can reach the Temporal server: ${start.whyOpen}.`);
    }

    const loading = link.first('model-ready', 'model-failed');
    if (this.need !== 'model' || this.url) {
      void loading.then(
        (end) => end?.type === 'model-failed' && onProgress({ label: end.message }),
      );
      onReady({});
      return start.url;
    }
    const loaded = await loading;
    if (loaded?.type === 'model-failed') throw new Error(loaded.message);
    if (loaded) onReady({ model: loaded.model, temporalUiUrl: start.temporalUiUrl });
    return loaded && start.url;
  }

  private crashMessage(): string {
    return `The embedded server does not stay up. Its log is ${logFileOf(this.options.dataDir)}.`;
  }
}

function stackArguments(): string[] {
  const forThreads = require.resolve('#dist/src/app/compile-cache.js');
  return ['--require', forThreads, require.resolve('#dist/src/cli/stack/main.js')];
}

function refuseDifferences(found: string[], who: string, cure: string): void {
  if (found.length === 0) return;
  throw new Error(
    `${who} with other settings: ${found.join('; ')}. ${cure}, use the same settings, or set SPARC_DATA_DIR to another folder.`,
  );
}

function openLog(dataDir: string): number {
  const file = logFileOf(dataDir);
  try {
    makeDataFolder(dataDir);
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size > LARGEST_LOG_BYTES) renameSync(file, `${file}.1`);
    return openSync(file, 'a', 0o600);
  } catch (error) {
    throw new Error(
      `Cannot use the data folder ${dataDir}: ${fileProblemOf(error)}. Set SPARC_DATA_DIR to another.`,
    );
  }
}
