import { rename, rm } from 'node:fs/promises';
import { Worker } from 'node:worker_threads';
import { PermanentError } from '../../domain/errors';
import { abortable } from '../../domain/abortable';
import type { DownloadCall } from '../hub/download';
import type { ConversionOrder } from './convert-thread';

export const DESCRIPTION_FILES = ['config.json', 'tokenizer.json', 'tokenizer_config.json'];
export const WEIGHTS_FILE = 'model.safetensors';

/** Part of a converted file's name. Raise it when the conversion's output changes. */
export const CONVERSION_VERSION = 1;

/** Refuses an untested layout from its small files, before any weights are downloaded. */
export function checkLayout(folder: string, job: DownloadCall): Promise<void> {
  return runThread({ folder }, job);
}

/** Converts off the event loop. `target` exists only once it is whole. The caller holds the lock. */
export async function convertFolder(
  folder: string,
  target: string,
  job: DownloadCall,
): Promise<void> {
  const part = `${target}.part`;
  try {
    await runThread({ folder, target: part }, job);
    await rename(part, target);
  } finally {
    await rm(part, { force: true });
  }
}

async function runThread(order: ConversionOrder, job: DownloadCall): Promise<void> {
  const thread = new Worker(require.resolve('#dist/src/model/gguf/convert-thread.js'), {
    workerData: order,
    execArgv: [],
  });
  thread.on('message', (count: { done: number; total: number }) =>
    job.onProgress({ label: 'Converting the model to GGUF', unit: 'items', ...count }),
  );
  const ended = new Promise<void>((resolve, reject) => {
    thread.once('exit', () => resolve());
    thread.once('error', (error: Error) =>
      reject(error.name === 'PermanentError' ? new PermanentError(error.message) : error),
    );
  });
  try {
    await abortable(ended, job.signal);
  } finally {
    await thread.terminate();
  }
}
