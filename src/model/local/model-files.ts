import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, open, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { PermanentError } from '../../domain/errors';
import {
  checkLayout,
  CONVERSION_VERSION,
  convertFolder,
  DESCRIPTION_FILES,
  WEIGHTS_FILE,
} from '../gguf/conversion';
import { notConvertible } from '../gguf/unsupported';
import { download, type DownloadCall } from '../hub/download';
import { type Hub, HubRefusal, requestHubFile } from '../hub/hub-request';
import { makeOnce } from '../hub/make-once';
import { formatModelName, type LocalName } from '../model-name';
import type { ModelSettings } from '../settings';

const DEFAULT_MODEL = {
  kind: 'hub-gguf',
  repo: 'Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF',
  file: 'qwen2.5-coder-1.5b-instruct-q4_k_m.gguf',
} as const;

const STAND_IN = { kind: 'hub-safetensors', repo: 'HuggingFaceTB/SmolLM2-1.7B-Instruct' } as const;

export interface ModelFile {
  name: string;
  /** The GGUF file. */
  path: string;
}

/** Turns a local model's name, or no name, into a GGUF file on this disk. */
export class ModelFiles {
  private readonly hub: Hub;
  private readonly folder: string;
  private readonly refusalNote: string;

  constructor(
    private readonly chosen: LocalName | undefined,
    settings: ModelSettings,
  ) {
    const endpoint = (settings.hubEndpoint ?? 'https://huggingface.co').trim().replace(/\/$/, '');
    this.hub = { endpoint, token: settings.hubToken?.trim() };
    this.folder = join(settings.cacheDir, 'models');
    this.refusalNote = join(this.folder, `default-refused-${shortHash(endpoint)}.txt`);
  }

  /** Where the model is or will be. Uses no network. */
  async locate(): Promise<ModelFile> {
    const name = this.nameInUse();
    return { name: shownName(name), path: await this.ggufPath(name) };
  }

  /** Throws what `obtain` or loading would, as far as that shows without a download. */
  async check(signal: AbortSignal): Promise<void> {
    const { chosen } = this;
    // Whatever the hub says of the default model, another stands in.
    if (!chosen) return;
    const { name, path } = await this.locate();
    if (existsSync(path)) {
      if (await isGguf(path)) return;
      throw new PermanentError(`${name} is not a GGUF file. Check SPARC_MODEL.`);
    }
    if (chosen.kind === 'path') {
      await checkLayout(absolute(chosen.path), { signal, onProgress: () => undefined });
      return;
    }
    const file = chosen.kind === 'hub-gguf' ? chosen.file : WEIGHTS_FILE;
    const { body } = await requestHubFile(this.hub, { repo: chosen.repo, file }, 0, signal);
    body.on('error', () => undefined).destroy();
  }

  /** Downloads and converts what is missing. */
  async obtain(job: DownloadCall): Promise<ModelFile> {
    const name = this.nameInUse();
    if (name === STAND_IN) {
      job.onProgress({
        label:
          `The model hub refused ${DEFAULT_MODEL.repo}, so ${STAND_IN.repo} stands in. ` +
          `To ask again, delete ${this.refusalNote}`,
      });
    }
    const path = await this.ggufPath(name);
    try {
      await makeOnce(path, job, (locked) => this.make(name, path, locked));
    } catch (error) {
      if (name !== DEFAULT_MODEL || !(error instanceof HubRefusal)) throw error;
      await mkdir(this.folder, { recursive: true });
      await writeFile(this.refusalNote, `${error.message}\nDelete this file to ask again.\n`);
      return this.obtain(job);
    }
    return { name: shownName(name), path };
  }

  private nameInUse(): LocalName {
    if (this.chosen) return this.chosen;
    const isHere = existsSync(join(this.folder, DEFAULT_MODEL.repo, DEFAULT_MODEL.file));
    return !isHere && existsSync(this.refusalNote) ? STAND_IN : DEFAULT_MODEL;
  }

  private async ggufPath(name: LocalName): Promise<string> {
    const converted = `converted-${CONVERSION_VERSION}.gguf`;
    if (name.kind === 'hub-gguf') return join(this.folder, name.repo, name.file);
    if (name.kind === 'hub-safetensors') return join(this.folder, name.repo, converted);
    const path = absolute(name.path);
    const found = await stat(path).catch(() => undefined);
    if (found?.isFile()) return path;
    if (found?.isDirectory()) return join(this.folder, `${await fingerprint(path)}-${converted}`);
    throw new PermanentError(
      `There is no model at ${path}. SPARC_MODEL=local:PATH takes a GGUF file or a folder of safetensors.`,
    );
  }

  private async make(name: LocalName, path: string, job: DownloadCall): Promise<void> {
    if (name.kind === 'path') return convertFolder(absolute(name.path), path, job);
    if (name.kind === 'hub-gguf') {
      await download(this.hub, name, path, job);
      if (await isGguf(path)) return;
      await rm(path);
      throw new PermanentError(`The hub's ${name.file} is not a GGUF file. Check HF_ENDPOINT.`);
    }
    const source = join(this.folder, name.repo, 'source');
    const get = (file: string, fileJob: DownloadCall): Promise<void> =>
      download(this.hub, { repo: name.repo, file }, join(source, file), fileJob);
    try {
      for (const file of DESCRIPTION_FILES)
        await get(file, { ...job, onProgress: () => undefined });
      await checkLayout(source, job);
    } catch (error) {
      // Kept, a bad copy of a small file would fail every later start.
      if (error instanceof PermanentError) {
        await Promise.all(DESCRIPTION_FILES.map((file) => rm(join(source, file), { force: true })));
      }
      throw error;
    }
    await get(WEIGHTS_FILE, job).catch((error: unknown) => {
      const isAbsent = error instanceof HubRefusal && error.status === 404;
      throw isAbsent ? notConvertible(`it has no ${WEIGHTS_FILE}`) : error;
    });
    await convertFolder(source, path, job).catch(async (error: unknown) => {
      if (error instanceof PermanentError) await rm(source, { recursive: true });
      throw error;
    });
    await rm(source, { recursive: true });
  }
}

/** Changes when any of the folder's files does, so that an old conversion is not used. */
async function fingerprint(folder: string): Promise<string> {
  const marks = [folder];
  for (const file of [...DESCRIPTION_FILES, WEIGHTS_FILE]) {
    const found = await stat(join(folder, file)).catch(() => undefined);
    if (!found) throw notConvertible(`${folder} has no ${file}`);
    marks.push(`${found.size}:${found.mtimeMs}`);
  }
  return shortHash(marks.join('\n'));
}

async function isGguf(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    return (await file.read(Buffer.alloc(4), 0, 4, 0)).buffer.toString() === 'GGUF';
  } finally {
    await file.close();
  }
}

/** A `.env` file passes through no shell, so `~` arrives unexpanded. */
function absolute(path: string): string {
  return path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(path);
}

function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** The name reaches callers, so it leaves out the host's folders. */
function shownName(name: LocalName): string {
  return formatModelName(name.kind === 'path' ? { ...name, path: basename(name.path) } : name);
}
