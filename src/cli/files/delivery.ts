import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { PATCH_FILE } from '../../domain/sparc/artifacts';
import { bytesOf, type WireArtifact, type WireTask } from '../client/wire';
import { fileProblemOf, UsageError } from '../failures';

/** Lists what was written, so that the next delivery can tell those files from the user's. */
export const MANIFEST = '.sparc-delivery.json';
const LONGEST_NAME_BYTES = 200;

/** Files that would pass for the new task's proof or final code, whoever left them. */
const MISLEADING = /^(?:evidence\.json|final_implementation\.(?:ts|js|py))$/;

export interface SavedFiles {
  folder: string;
  files: string[];
  /** The folder that holds a new project's files. */
  project?: string;
  /** Files that were in the way and are not known to be ours. */
  movedAside: { from: string; to: string }[];
}

/** Makes the folder and proves it writable, before any work depends on it. */
export function prepareFolder(folder: string): void {
  try {
    fs.mkdirSync(folder, { recursive: true });
    const probe = join(folder, `.sparc-${randomUUID()}`);
    fs.writeFileSync(probe, '');
    fs.rmSync(probe);
  } catch (error) {
    throw new UsageError(
      `Cannot write to "${folder}": ${fileProblemOf(error)}. Choose another --out.`,
    );
  }
}

export function deliver(task: WireTask, folder: string): SavedFiles {
  return deliverFiles(contentsByName(task.artifacts ?? []), folder, task.id);
}

/** Synchronous, so that Ctrl-C cannot leave a mix of two deliveries. */
export function deliverFiles(
  contents: Map<string, Buffer>,
  folder: string,
  taskId?: string,
): SavedFiles {
  fs.mkdirSync(folder, { recursive: true });
  const earlier = readManifest(folder);
  const owned = new Map<string, string>();
  const movedAside: SavedFiles['movedAside'] = [];
  const misleading = fs.readdirSync(folder).filter((name) => MISLEADING.test(name));

  for (const name of new Set([...earlier.keys(), ...misleading, ...contents.keys()])) {
    const path = join(folder, name);
    const content = contents.get(name);
    const wanted = content && sha256(content);
    const entry = fs.lstatSync(path, { throwIfNoEntry: false });
    const found = entry?.isFile() ? sha256(fs.readFileSync(path)) : undefined;
    const isOurs = found !== undefined && found === earlier.get(name);
    // The user's own copy of an artifact, such as tests that they attached, stays theirs.
    if (found !== undefined && found === wanted && !isOurs) continue;
    if (isOurs) fs.rmSync(path);
    else if (entry) movedAside.push({ from: name, to: moveAside(folder, name, contents) });
    if (!content || !wanted) continue;
    fs.writeFileSync(path, content, { flag: 'wx' });
    owned.set(name, wanted);
  }

  const manifest = { taskId, files: Object.fromEntries(owned) };
  fs.rmSync(join(folder, MANIFEST), { force: true });
  fs.writeFileSync(join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
  return { folder, files: [...contents.keys()], movedAside };
}

/** The names of what the last delivery wrote to a folder. */
export function deliveredIn(folder: string): string[] {
  return [MANIFEST, ...readManifest(folder).keys()];
}

/** One plain file name that is safe on every system: no folders, no hidden or device files. */
export function fileNameFor(artifactName: string): string {
  const characters = [...artifactName.slice(-LONGEST_NAME_BYTES)];
  while (Buffer.byteLength(characters.join('')) > LONGEST_NAME_BYTES) characters.shift();
  const name = characters
    .join('')
    .replace(/[\p{C}/\\:*?"<>|]/gu, '_')
    .replace(/^\.|[. ]$/g, '_');
  return /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|^$/i.test(name) ? `_${name}` : name;
}

function contentsByName(artifacts: WireArtifact[]): Map<string, Buffer> {
  const contents = new Map<string, Buffer>();
  const taken = new Set<string>();
  for (const { name, artifactId, parts = [], metadata } of artifacts) {
    const wanted = `${name || artifactId}${metadata?.draft ? '.draft' : ''}`;
    let unique = fileNameFor(wanted);
    for (let copy = 2; taken.has(unique.toLowerCase()); copy++) {
      unique = fileNameFor(wanted.replace(/(\.[^.]{1,20})?$/, `-${copy}$1`));
    }
    taken.add(unique.toLowerCase());
    contents.set(unique, Buffer.concat(parts.map(bytesOf)));
  }
  return contents;
}

/** Empty for a task that made none. */
export function patchOf(task: WireTask): Buffer {
  const artifact = task.artifacts?.find(({ name }) => name === PATCH_FILE);
  return Buffer.concat((artifact?.parts ?? []).map(bytesOf));
}

function readManifest(folder: string): Map<string, unknown> {
  try {
    const { files } = JSON.parse(fs.readFileSync(join(folder, MANIFEST), 'utf8')) as {
      files: object;
    };
    return new Map(Object.entries(files).filter(([name]) => name === fileNameFor(name)));
  } catch {
    // With no record, every file counts as the user's.
    return new Map();
  }
}

export function moveAside(folder: string, name: string, contents?: Map<string, Buffer>): string {
  for (let copy = 1; ; copy++) {
    const backup = `${name}.backup${copy === 1 ? '' : copy}`;
    const path = join(folder, backup);
    if (contents?.has(backup) || fs.lstatSync(path, { throwIfNoEntry: false })) continue;
    fs.renameSync(join(folder, name), path);
    return backup;
  }
}

function sha256(content: Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}
