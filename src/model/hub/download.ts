import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, open, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ModelBusyError, PermanentError } from '../../domain/errors';
import type { ProgressListener } from '../../domain/ports/health';
import { isClassified, messageOf } from '../failure';
import { type Hub, type HubFile, type HubResponse, requestHubFile } from './hub-request';

export interface DownloadCall {
  signal: AbortSignal;
  onProgress: ProgressListener;
}

const ATTEMPTS_WITHOUT_PROGRESS = 3;
const RETRY_PAUSE_MS = 250;
const PROGRESS_INTERVAL_MS = 200;
const LOCAL_CALLS = new Set(['open', 'write', 'fsync', 'rename', 'mkdir']);

/**
 * Downloads a file to `path`, which exists only once it is whole and checked. It goes on from
 * what an earlier attempt left. The caller holds the lock.
 *
 * No library does this: `@huggingface/hub` needs a POST that a read-only mirror refuses, and
 * `ipull` checks no hash and ignores `HTTPS_PROXY`.
 */
export async function download(
  hub: Hub,
  target: HubFile,
  path: string,
  job: DownloadCall,
): Promise<void> {
  if (existsSync(path)) return;
  await mkdir(dirname(path), { recursive: true });
  const part = `${path}.part`;
  let furthest = await sizeOf(part);
  for (let failures = 0; ;) {
    try {
      await verify(part, await fetchRest(hub, target, part, job), target);
      await rename(part, path);
      return await discard(part);
    } catch (error) {
      job.signal.throwIfAborted();
      if (isClassified(error) || isDiskError(error)) throw error;
      const size = await sizeOf(part);
      failures = size > furthest ? 0 : failures + 1;
      furthest = Math.max(furthest, size);
      if (failures >= ATTEMPTS_WITHOUT_PROGRESS) {
        throw new ModelBusyError(
          `Downloading ${target.repo}/${target.file} failed: ${messageOf(error)}. ` +
            'Check the network and HF_ENDPOINT; the download goes on from where it stopped.',
        );
      }
      await sleep(RETRY_PAUSE_MS * failures, undefined, { signal: job.signal });
    }
  }
}

/** Appends what is missing from `part`, and returns the hub's ETag. */
async function fetchRest(
  hub: Hub,
  target: HubFile,
  part: string,
  job: DownloadCall,
): Promise<string | undefined> {
  const held = await sizeOf(part);
  const response = await requestHubFile(hub, target, held, job.signal);
  try {
    const { start, total } = rangeOf(response);
    const version = JSON.stringify({ etag: response.etag, total });
    if (response.status === 200) {
      await discard(part);
      await writeFile(`${part}.json`, version);
    } else if (start !== held || version !== (await versionOf(part))) {
      await discard(part);
      throw new Error('the file changed on the hub');
    }
    if (response.status !== 416) {
      await append(response, part, start, (done) =>
        job.onProgress({
          label: `Downloading ${target.repo}/${target.file}`,
          done,
          total,
          unit: 'bytes',
        }),
      );
    }
    if (total !== undefined && (await sizeOf(part)) !== total) throw new Error('it ended early');
    return response.etag;
  } finally {
    response.body.on('error', () => undefined).destroy();
  }
}

function rangeOf(response: HubResponse): { start: number; total?: number } {
  if (response.status === 200) {
    const length = response.header('content-length');
    return { start: 0, total: length === undefined ? undefined : Number(length) };
  }
  // A 416 gives the size alone, which is right when only the last rename was missed.
  const range = /^bytes (?:(\d+)-\d+|\*)\/(\d+)$/.exec(response.header('content-range') ?? '');
  return { start: Number(range?.[1] ?? range?.[2]), total: Number(range?.[2]) };
}

async function append(
  response: HubResponse,
  part: string,
  start: number,
  report: (done: number) => void,
): Promise<void> {
  const file = await open(part, 'a');
  try {
    let done = start;
    let reportedAt = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      await file.appendFile(chunk);
      done += chunk.length;
      if (Date.now() - reportedAt < PROGRESS_INTERVAL_MS) continue;
      reportedAt = Date.now();
      report(done);
    }
    await file.sync();
    report(done);
  } finally {
    await file.close();
  }
}

/** The ETag of weights is their SHA-256. Small files and some mirrors carry none. */
async function verify(part: string, etag: string | undefined, target: HubFile): Promise<void> {
  if (!etag || !/^[0-9a-f]{64}$/i.test(etag)) return;
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(part, { highWaterMark: 1 << 20 })) {
    hash.update(chunk as Buffer);
  }
  if (hash.digest('hex') === etag.toLowerCase()) return;
  await discard(part);
  throw new PermanentError(
    `${target.repo}/${target.file} does not match the hub's SHA-256, so it was deleted. ` +
      'Try again; if it happens again, check HF_ENDPOINT and any proxy.',
  );
}

function isDiskError(error: unknown): boolean {
  const { syscall, code } = error as NodeJS.ErrnoException;
  return LOCAL_CALLS.has(syscall ?? '') && code !== 'EPIPE' && code !== 'ECONNRESET';
}

function versionOf(part: string): Promise<string> {
  return readFile(`${part}.json`, 'utf8').catch(() => '');
}

async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}

async function discard(part: string): Promise<void> {
  await rm(part, { force: true });
  await rm(`${part}.json`, { force: true });
}
