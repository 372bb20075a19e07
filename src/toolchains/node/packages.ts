import { posix } from 'node:path';
import picomatch from 'picomatch';
import { parse } from 'yaml';
import { z } from 'zod';
import { PermanentError } from '../../domain/errors';
import type { Files } from '../../domain/ports/repo';
import { isIn, pathsOf, readParsed, upwards } from '../repo-files';
import { dependenciesOf, type Manifest, readManifest } from './manifest';

/** `yarn` is Yarn 1, and `berry` every later one. */
export type ManagerKind = 'npm' | 'pnpm' | 'yarn' | 'berry';

/** A package, or a workspace root with its members. Folders are from the repository's root, ".". */
export interface Packages {
  root: string;
  manifests: Map<string, Manifest>;
}

export const PNPM_WORKSPACE = 'pnpm-workspace.yaml';

const pnpmWorkspace = z.object({ packages: z.array(z.string()).nullish() }).nullable();
const PLAIN_GLOB = /^(?!\/)(?!.*\.\.)[^*]*(?:\*+[^*]*){0,3}$/;

export const isInstalled = (path: string): boolean =>
  /(?:^|\/)(?:node_modules|\.yarn)\//.test(path);

/** The packages that `folder` is installed with. Undefined if there is no package.json. */
export async function findPackages(repo: Files, folder: string): Promise<Packages | undefined> {
  let own: Packages | undefined;
  for (const root of upwards(folder)) {
    const manifest = await readManifest(repo, root);
    const members = await membersOf(repo, root, manifest);
    if (own ? !members.includes(own.root) : !manifest && members.length === 0) continue;
    const manifests = new Map([[root, manifest ?? {}]]);
    for (const member of members) manifests.set(member, (await readManifest(repo, member)) ?? {});
    own = { root, manifests };
    if (members.length > 0) break;
  }
  return own;
}

async function membersOf(repo: Files, root: string, manifest?: Manifest): Promise<string[]> {
  const listed = await readParsed(repo, posix.join(root, PNPM_WORKSPACE), (text) =>
    pnpmWorkspace.parse(parse(text)),
  );
  const { workspaces = [] } = manifest ?? {};
  const globs = listed?.packages ?? (Array.isArray(workspaces) ? workspaces : workspaces.packages);
  const odd = globs.find((glob) => !PLAIN_GLOB.test(glob));
  if (odd !== undefined) {
    const shown = JSON.stringify(odd.slice(0, 100));
    throw new PermanentError(`The workspace ${shown} is not a plain folder of the repository.`);
  }
  const patterns = (excluding: boolean): string[] =>
    globs
      .filter((glob) => glob.startsWith('!') === excluding)
      .map((glob) => posix.join(glob.replace(/^!/, ''), 'package.json'));
  if (patterns(false).length === 0) return [];
  const isMember = picomatch(patterns(false), { ignore: patterns(true) });
  return pathsOf(repo)
    .filter((path) => path.endsWith('/package.json') && isIn(root, path) && !isInstalled(path))
    .filter((path) => isMember(root === '.' ? path : path.slice(root.length + 1)))
    .map((path) => posix.dirname(path))
    .filter((folder) => folder !== root);
}

/** These packages and all that they need of the workspace, each after its own dependencies. */
export function withDependencies({ manifests }: Packages, folders: string[]): string[] {
  const byName = new Map([...manifests].map(([folder, { name }]) => [name, folder]));
  const seen = new Set<string>();
  const visit = (folder?: string): string[] => {
    if (folder === undefined || seen.has(folder)) return [];
    seen.add(folder);
    const needed = dependenciesOf(manifests.get(folder)).map((name) => byName.get(name));
    return [...needed.flatMap(visit), folder];
  };
  return folders.flatMap(visit);
}
