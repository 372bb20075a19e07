import { PATCH_FILE } from '../domain/sparc/artifacts';
import type { Folders, RepoUpload, ClientPart } from './backend';

// Turns a tool's `repo` into what a task takes. Only `folders` can read this machine's files.

const URL_START = /^[a-z][a-z\d+.-]+:\/\//i;
const NO_FOLDERS =
  'repo must be a git URL: this server reads no folder for a caller. For a folder of your own, connect through `sparc mcp`.';

export const patchPartOf = (patch: string | Uint8Array): ClientPart => ({
  filename: PATCH_FILE,
  raw: Buffer.from(patch).toString('base64'),
});

function byUrl<Client>(
  url: string,
  ref: string | undefined,
  parts: ClientPart[] = [],
): RepoUpload<Client> {
  return () => Promise.resolve({ parts, options: { repo: { url, ...(ref && { ref }) } } });
}

export async function repositoryOf<Client>(
  folders: Folders<Client> | undefined,
  repo: string | undefined,
  ref: string | undefined,
): Promise<RepoUpload<Client>> {
  if (repo !== undefined && URL_START.test(repo)) return byUrl(repo, ref);
  if (repo !== undefined && !folders) throw new Error(NO_FOLDERS);
  if (ref !== undefined) throw new Error('ref needs a URL as repo. A folder is sent as it stands.');
  if (repo !== undefined && folders) return folders.pack(repo);
  return () => Promise.resolve({ parts: [], options: {} });
}

export async function changeOf<Client>(
  folders: Folders<Client> | undefined,
  repo: string,
  { patch, base }: { patch?: string; base?: string },
): Promise<RepoUpload<Client>> {
  if (patch?.trim() === '') throw new Error('patch is empty. Give a diff, or leave it out.');
  if (!URL_START.test(repo)) {
    if (!folders) throw new Error(NO_FOLDERS);
    return folders.packChange(repo, { patch, base });
  }
  if (!patch?.trim().includes('\n'))
    throw new Error('With a URL as repo, give the text of a diff as patch.');
  return byUrl(repo, base, [patchPartOf(patch)]);
}
