import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../../src/config';
import type { Model } from '../../src/domain/ports/model';
import type { Sandbox } from '../../src/domain/ports/sandbox';
import { createLogger, logProgress } from '../../src/app/logging';
import { createSandbox } from '../../src/sandbox';
import { startServer, type RunningServer } from '../../src/nest/server';
import { gradeHidden } from './grading';
import type { Attempt, Result } from './results';
import { RunFolder, sha256 } from './run-folder';
import { privateServerConfig } from './sparc-arm';
import type { EvalTask } from './task';
import { WatchedModel } from './watched-model';

export interface Rig {
  url: string;
  model: WatchedModel;
  sandbox: Sandbox;
  folder: RunFolder;
  /** The arm's stored result, or else that of `attempt`, graded and stored. */
  settle(task: EvalTask, arm: string, attempt: () => Promise<Attempt>): Promise<Result>;
}

export interface Experiment {
  arms: string[];
  /** The files that the results depend on. */
  dataFiles: string[];
  /** Closed when the run ends. */
  model: Model;
  measure(rig: Rig, task: EvalTask): Promise<void>;
}

export interface RunOptions {
  out: string;
  cache?: string;
  /** Seconds after which no further task is begun. */
  stopAfter?: number;
  signal?: AbortSignal;
  onResult?: (result: Result) => void;
}

const SOURCE_FOLDERS = ['src', 'workflows', 'activities', 'runners', 'bench/eval'];

const digestOf = (files: string[]): string =>
  sha256(files.map((file) => sha256(readFileSync(file))).join());

function sourceFiles(): string[] {
  return SOURCE_FOLDERS.map((name) => join(__dirname, '../..', name)).flatMap((dir) =>
    readdirSync(dir, { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.(?:ts|js|py)$/.test(name))
      .sort()
      .map((name) => join(dir, name)),
  );
}

/** Without this, a missing sandbox would be recorded as every arm's failure. */
async function requireSandbox(sandbox: Sandbox, tasks: EvalTask[]): Promise<void> {
  const health = await sandbox.health();
  for (const { language } of tasks) {
    const { ok, detail } = health[language === 'python' ? 'python' : 'deno'];
    if (!ok) throw new Error(`The ${language} sandbox cannot run here: ${detail}`);
  }
}

function whenAborted(signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) resolve();
    signal?.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** Measures the tasks that the folder lacks, one arm at a time, and gives all of its results. */
export async function runExperiment(
  config: Config,
  experiment: Experiment,
  tasks: EvalTask[],
  { out, cache, stopAfter = Infinity, signal, onResult }: RunOptions,
): Promise<Result[]> {
  const deadline = performance.now() + stopAfter * 1000;
  const folder = new RunFolder(out);
  const logger = createLogger({ ...config, logLevel: 'error' });
  const onProgress = logProgress(createLogger(config));
  const sandbox = createSandbox(config.sandbox, logger);
  const model = new WatchedModel(experiment.model, cache);
  let starting: Promise<RunningServer> | undefined;

  const settle: Rig['settle'] = async (task, arm, attempt) => {
    const stored = folder.find(task.id, arm);
    if (stored) return stored;
    const made = await attempt();
    const hidden = made.code ? await gradeHidden(sandbox, task, made.code) : undefined;
    // What the stop itself cut short is no result.
    signal?.throwIfAborted();
    const right = hidden?.allPass ?? false;
    const result = { ...made, task: task.id, arm, right, hiddenFault: hidden?.fault };
    folder.add(result);
    onResult?.(result);
    return result;
  };

  async function measureAll(): Promise<void> {
    folder.requireSame({
      data: digestOf(experiment.dataFiles),
      source: digestOf(sourceFiles()),
      model: (await model.prepare(onProgress)).name,
    });
    const open = tasks.filter(({ id }) => experiment.arms.some((arm) => !folder.find(id, arm)));
    if (open.length === 0) return;
    await requireSandbox(sandbox, open);
    signal?.throwIfAborted();
    const settings = privateServerConfig(config, folder.serverDir);
    starting = startServer(settings, { model, logger, onProgress, signal });
    const { url } = await starting;
    for (const task of open) {
      signal?.throwIfAborted();
      await experiment.measure({ url, model, sandbox, folder, settle }, task);
      if (performance.now() > deadline) return;
    }
  }

  try {
    await Promise.race([measureAll(), whenAborted(signal)]);
    return folder.results;
  } finally {
    await (await starting?.catch(() => undefined))?.close();
    await Promise.all([model.close(), sandbox.close()]);
    folder.close();
  }
}
